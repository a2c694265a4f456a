// Bench measures waiter and retry against the Terraform plugin SDK and five other
// libraries, by running the real loop of each. It prints the results as Markdown,
// beside the project's targets, and draws a chart of calls against lag.
//
// Run it with "make bench", on a quiet machine. A missed target is printed as such
// and does not fail the run, since times are noisy. This package's tests hold the
// targets that are not times.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"testing"
)

var (
	chartPath = flag.String("chart", "bench/schedules.svg", "write the chart to this `file`")
	crowdSize = flag.Int("crowd", 0, "only measure a crowd of `n` sleeping waiters, and print JSON")
	crowdOf   = flag.String("of", "waiter", "the `library` for -crowd")
)

func main() {
	flag.Parse()
	log.SetOutput(io.Discard)

	// Virtual time needs a *testing.T, and only package testing can make one.
	anyName := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(anyName, []testing.InternalTest{{Name: "bench", F: func(t *testing.T) {
		if err := run(t); err != nil {
			t.Fatal(err)
		}
		if !t.Failed() {
			os.Exit(0) // before package testing can add "PASS" to the output
		}
	}}}, nil, nil)
}

func run(t *testing.T) error {
	if *crowdSize > 0 {
		for _, lib := range libraries {
			if lib.name == *crowdOf {
				return json.NewEncoder(os.Stdout).Encode(measureCrowd(t, lib, *crowdSize))
			}
		}
		return fmt.Errorf("no library is called %q", *crowdOf)
	}
	results := measure(t)
	if t.Failed() {
		return nil
	}
	fmt.Print(report(results))
	return os.WriteFile(*chartPath, []byte(chart(results)), 0o644)
}
