// Package model tests waiter.Once, alone and under a ledger, against a model of a
// cloud that fails in every way that the promise covers. It has only tests.
//
// Each run draws its cloud, its policies and its cancellations from a seed, in
// virtual time. Times are coarse, so that events often tie. A tie falls as the
// scheduler pleases, so a failing seed may need -count to fail again.
//
//	go test ./internal/model                     # 20,000 runs
//	go test ./internal/model -runs 1000000       # more
//	go test ./internal/model -seed 4711 -runs 1  # one again
package model
