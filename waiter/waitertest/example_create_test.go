package waitertest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
	"github.com/settle/settle/waiter/waitertest"
)

var client = &http.Client{Transport: &httpretry.Guard{}}

// createServer is the code under test.
func createServer(ctx context.Context, endpoint string) (id int, err error) {
	return waiter.Do(ctx, waiter.Policy{Timeout: time.Minute}, func(ctx context.Context) (int, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint+"/servers", nil)
		if err != nil {
			return 0, err
		}
		resp, err := client.Do(req)
		if err == nil {
			defer resp.Body.Close()
		}
		if err := httpretry.Check(resp, err); err != nil {
			return 0, err
		}
		var server struct{ ID int }
		err = json.NewDecoder(resp.Body).Decode(&server)
		return server.ID, err
	})
}

// testCreateServer is the test. In your package, call it TestCreateServer.
func testCreateServer(t *testing.T) {
	servers := 0
	api := http.NewServeMux()
	api.HandleFunc("POST /servers", func(w http.ResponseWriter, _ *http.Request) {
		servers++
		fmt.Fprintf(w, `{"id": %d}`, servers)
	})

	waitertest.CheckCreate(t, api, func(ctx context.Context, url string) error {
		_, err := createServer(ctx, url)
		return err
	})
}

func ExampleCheckCreate() {
	_ = testCreateServer // go test runs it, with the *testing.T that an example lacks
}
