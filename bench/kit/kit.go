// Package kit provides shared benchmark helpers: percentiles, process resource usage, test databases and sample text.
package kit

import (
	"cmp"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// Percentile returns the nearest-rank percentile p of samples.
func Percentile[T cmp.Ordered](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

// Usage is the cumulative resource usage of one process.
type Usage struct {
	// CPU is user and system time on all threads, in steps of 10 ms.
	CPU time.Duration
	// ResidentMiB is the current resident memory, and PeakMiB its maximum.
	ResidentMiB, PeakMiB float64
}

// ReadUsage returns the usage of process. It skips the benchmark if /proc is unavailable.
func ReadUsage(tb testing.TB, process *os.Process) Usage {
	tb.Helper()
	procFS, err := procfs.NewDefaultFS()
	if err != nil {
		tb.Skip("this needs Linux's /proc")
	}
	proc, err := procFS.Proc(process.Pid)
	RequireNoError(tb, err)
	stat, err := proc.Stat()
	RequireNoError(tb, err)
	status, err := proc.NewStatus()
	RequireNoError(tb, err)
	return Usage{
		CPU:         time.Duration(stat.UTime+stat.STime) * 10 * time.Millisecond,
		ResidentMiB: float64(status.VmRSS) / (1 << 20), PeakMiB: float64(status.VmHWM) / (1 << 20),
	}
}

// RequireNoError stops the benchmark if err is not nil.
func RequireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
