package checks_test

import (
	"bytes"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/settle/settle/retry/cmd/settlefix/internal/checks"
	"github.com/settle/settle/retry/cmd/settlefix/internal/fixture"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

func TestMain(m *testing.M) {
	fixture.Isolate()
	m.Run()
}

// Each archive is checked as it is, and again with settle in place of the SDK.
func TestAnalyzers(t *testing.T) {
	const before = "github.com/hashicorp/terraform-plugin-sdk/v2/helper/resource"
	for _, analyzer := range []*analysis.Analyzer{checks.Timeouts, checks.Deadline, checks.Contexts, checks.Settings} {
		for when, helpers := range map[string]string{"before": before, "after": sdk.Retry} {
			t.Run(analyzer.Name+"/"+when, func(t *testing.T) {
				t.Parallel()
				archive := fixture.Archive(t, "testdata/"+analyzer.Name+".txtar")
				for i, f := range archive.Files {
					archive.Files[i].Data = bytes.ReplaceAll(f.Data, []byte(`"`+before+`"`), []byte(`resource "`+helpers+`"`))
				}
				dir := fixture.Provider(t, archive)
				fixture.RequireSettle(t, dir)
				analysistest.Run(t, dir, analyzer, "./...")
			})
		}
	}
}
