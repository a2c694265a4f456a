// Package tracing is the recipe for turning the calls of a wait into OpenTelemetry
// spans. It is in the lab so that users of settle do not inherit OpenTelemetry.
package tracing

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/settle/settle/waiter"
)

// Spans returns a [waiter.Policy].Observe that records a span for each call, as a
// child of the span in the wait's context.
func Spans(tracer trace.Tracer) func(context.Context, waiter.Event) {
	return func(ctx context.Context, e waiter.Event) {
		name, end := "call", time.Now()
		if e.Find {
			name = "find" // a look-up, so that it does not read as a second create
		}
		_, span := tracer.Start(ctx, name, trace.WithTimestamp(end.Add(-e.Took)), trace.WithAttributes(
			attribute.Int("wait.attempt", e.Attempt),
			attribute.String("wait.state", e.State),
			attribute.Bool("wait.in_doubt", e.InDoubt),
			attribute.Bool("wait.throttled", e.Throttled),
		))
		if e.Err != nil {
			span.SetStatus(codes.Error, e.Err.Error())
		}
		span.End(trace.WithTimestamp(end))
	}
}
