//go:build chaos

package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"convene/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// The faults, none of which may ever be seen.
const (
	lostWork        = "lost files"
	repeatedCall    = "repeated finished calls"
	survivor        = "surviving processes"
	changedCheckout = "changes to the checkout"
	unfinished      = "runs that did not end done"
)

// tally counts what all the runs have come to.
type tally struct {
	runs, kills, groupKills int
	// slowest is the longest that any process outlived convene.
	slowest time.Duration
	faults  map[string]int
}

func TestKillAndResume(t *testing.T) {
	kills, seed := setting(t, "CHAOS_KILLS", "1000"), setting(t, "CHAOS_SEED", "1")
	sum := &tally{faults: map[string]int{}}
	defer sum.report(t)

	// An undisturbed run sets the scale, so that a run takes several kills on any machine.
	var span time.Duration
	if !t.Run("undisturbed", func(t *testing.T) { span = newRun(t, sum).finish() }) {
		return
	}
	for n := 1; sum.kills < kills; n++ {
		random := rand.New(rand.NewPCG(uint64(seed), uint64(n)))
		passed := t.Run(fmt.Sprint("run ", n), func(t *testing.T) {
			r := newRun(t, sum)
			for sum.kills < kills {
				if !r.kill(time.Duration(random.Float64()*float64(span/4)), random.IntN(2) == 0) {
					break
				}
			}
			r.finish()
		})
		if !passed && sum.kills < n {
			return // runs fail before they can be killed
		}
	}
}

func (sum *tally) report(t *testing.T) {
	t.Logf("%d kills (%d of the process group) in %d runs; the slowest process took %v to go", sum.kills, sum.groupKills, sum.runs, sum.slowest.Round(time.Millisecond))
	for _, fault := range []string{lostWork, repeatedCall, survivor, changedCheckout, unfinished} {
		t.Logf("%s: %d", fault, sum.faults[fault])
	}
}

func setting(t *testing.T, name, usual string) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), usual))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}
