// Package bench contains the benchmarks. The service benchmarks run the built binary against the fakes.
package bench

import (
	"os"
	"testing"

	"roundtable/internal/testutil/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.RunTests(m)) }
