package clients_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/settle/settle/waiter"
)

// markErrors is a [grpc.UnaryClientInterceptor] that tells waiter what a status
// means. Leave gRPC's own retry policy off for calls that change something.
func markErrors(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	var server peer.Peer // stays empty if the call was never sent
	err := invoke(ctx, method, req, reply, cc, append(opts, grpc.Peer(&server))...)
	switch status.Code(err) {
	case codes.Unavailable:
		if server.Addr == nil {
			return waiter.Retryable(waiter.NotApplied(err))
		}
		return waiter.Ambiguous(err)
	case codes.DeadlineExceeded, codes.Canceled, codes.Internal, codes.Unknown, codes.DataLoss:
		return waiter.Ambiguous(err)
	case codes.ResourceExhausted:
		if text := err.Error(); strings.Contains(text, "larger than max") || strings.Contains(text, "RST_STREAM") {
			return waiter.Ambiguous(err) // it may be the reply that failed, after a success
		}
		return waiter.Throttled(err)
	case codes.NotFound:
		return waiter.NotFound(err)
	}
	return err
}

// waiter knows by their text the gRPC statuses that can mean a lost reply, and
// holds them in doubt. One interceptor adds what the text does not tell: that a
// call was never sent, was throttled, or found nothing.
func Example_grpc() {
	// This server throttles the first request. It applies the second, and then
	// loses the connection.
	server := startGRPC(func(c grpcCall) error {
		if c.number == 1 {
			return status.Error(codes.ResourceExhausted, "slow down")
		}
		return c.hangUp()
	})
	defer server.Stop()

	conn, err := grpc.NewClient(server.addr,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithUnaryInterceptor(markErrors))
	if err != nil {
		log.Print(err)
		return
	}
	defer conn.Close()

	_, err = waiter.Do(context.Background(), waiter.Policy{Timeout: time.Minute}, func(ctx context.Context) (string, error) {
		return createServer(ctx, conn)
	})
	fmt.Println("outcome unknown:", errors.Is(err, waiter.ErrOutcomeUnknown))
	fmt.Println("requests:", server.requests.Load())
	// Output:
	// outcome unknown: true
	// requests: 2
}
