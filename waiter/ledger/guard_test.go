package ledger_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
	"github.com/settle/settle/waiter/ledger"
)

func TestDoubtThatOnlyAGuardSawIsStored(t *testing.T) {
	var creates atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		creates.Add(1)
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	defer api.Close()
	client := &http.Client{Transport: &httpretry.Guard{Base: api.Client().Transport}}
	create := waiter.Op[int]{Call: func(ctx context.Context) (int, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, api.URL, nil)
		if err != nil {
			return 0, err
		}
		resp, err := client.Do(req)
		if err != nil {
			return 0, err
		}
		resp.Body.Close()
		return 0, errDenied // It shows nothing.
	}}

	dir := t.TempDir()
	l := open(t, dir)
	for range 2 {
		_, err := ledger.Once(background, l, "k", waiter.Policy{Mark: waiter.Retryable, MaxAttempts: 2}, create)
		wantErr(t, err, waiter.ErrOutcomeUnknown)
		l = reopen(t, l, dir)
		wantUnsettled(t, l, "k")
	}
	if creates.Load() != 1 {
		t.Errorf("%d creates", creates.Load())
	}
}
