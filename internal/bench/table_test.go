//go:build bench

package bench

import (
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
	"time"
)

// size is a number of bytes.
type size int64

const (
	kb size = 1000
	mb      = 1000 * kb
	gb      = 1000 * mb
)

type quantity interface{ time.Duration | size }

var rows []string

// atMost records a figure whose target is a multiple of its baseline.
func atMost[Q quantity](times float64, measure string, figure, baseline Q, of string) {
	record(measure, figure, baseline, of, fmt.Sprintf("%.3g×", times), float64(figure) <= times*float64(baseline))
}

// under records a figure whose target is a fixed limit. Its baseline only gives a sense of scale.
func under[Q quantity](limit Q, measure string, figure, baseline Q, of string) {
	record(measure, figure, baseline, of, show(limit), figure <= limit)
}

func record[Q quantity](measure string, figure, baseline Q, of, target string, met bool) {
	verdict := "NO"
	if met {
		verdict = "yes"
	}
	rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%.2f×\t≤ %s\t%s",
		measure, show(figure), show(baseline), of, float64(figure)/float64(baseline), target, verdict))
}

func show[Q quantity](q Q) string {
	if d, ok := any(q).(time.Duration); ok {
		if d >= time.Second {
			return fmt.Sprintf("%.2f s", d.Seconds())
		}
		return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
	}
	if size(q) >= mb {
		return fmt.Sprintf("%.1f MB", float64(q)/float64(mb))
	}
	return fmt.Sprintf("%d B", q)
}

func printTable(out io.Writer) {
	fmt.Fprintf(out, "\n%s/%s, %d cores\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "measure\tfigure\tbaseline\t\tratio\ttarget\tmet")
	for _, row := range rows {
		fmt.Fprintln(table, row)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // there is nowhere else to say so
}
