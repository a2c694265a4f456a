package tracing_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/settle/settle/internal/lab/tracing"
	"github.com/settle/settle/waiter"
)

func TestACreateThatFindRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var recorder tracetest.SpanRecorder
		tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(&recorder)).Tracer("provider")
		ctx, parent := tracer.Start(t.Context(), "create server")
		start := time.Now()

		// answers takes two seconds to give each of errs in turn.
		answers := func(errs ...error) func(context.Context) (string, error) {
			return func(context.Context) (_ string, err error) {
				time.Sleep(2 * time.Second)
				err, errs = errs[0], errs[1:]
				return "", err
			}
		}
		policy := waiter.Policy{Backoff: waiter.Constant(time.Second), Observe: tracing.Spans(tracer)}
		_, err := waiter.Once(ctx, policy, waiter.Op[string]{
			Call: answers(waiter.Throttled(errors.New("slow down")), io.ErrUnexpectedEOF),
			Find: answers(nil),
		})
		if err != nil {
			t.Fatal(err)
		}

		var got []string
		for _, span := range recorder.Ended() {
			attributes := attribute.NewSet(span.Attributes()...)
			got = append(got, fmt.Sprintf("%v to %v: %s %s %q", span.StartTime().Sub(start), span.EndTime().Sub(start),
				span.Name(), attributes.Encoded(attribute.DefaultEncoder()), span.Status().Description))
			if !span.Parent().Equal(parent.SpanContext()) {
				t.Errorf("%s is not a child of the wait's span", span.Name())
			}
		}
		want := []string{
			`0s to 2s: call wait.attempt=1,wait.in_doubt=false,wait.state=,wait.throttled=true "slow down"`,
			`3s to 5s: call wait.attempt=2,wait.in_doubt=true,wait.state=,wait.throttled=false "unexpected EOF"`,
			`6s to 8s: find wait.attempt=3,wait.in_doubt=false,wait.state=,wait.throttled=false ""`,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
