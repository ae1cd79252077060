//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"
)

const tenSecondSuite = `const { test } = require("node:test");
const { setTimeout } = require("node:timers/promises");
for (let i = 0; i < 100; i++) test("test " + i, () => setTimeout(100));
`

func TestSuite(t *testing.T) {
	p := newProject(t, shellEditFile+shellAnswerDone, "")
	p.configure("checks: [node --test]\n")
	p.Write("suite.test.js", tenSecondSuite)
	round := 0
	timeRun := func() time.Duration {
		round++
		p.Write("round.txt", fmt.Sprint(round)) // a new base, of which no check result is known
		p.commit()
		took := p.timeConvene(0, "run", "--flow=single", task)
		if !p.lastResult().Verified {
			t.Fatal("the run is not verified")
		}
		return took
	}
	timeRun() // warms the pools
	took := medians(3, timeRun, func() time.Duration { return p.timeCommand(0, "node", "--test") })
	recordAgainstBaseline(1.15, "suite: a run with a suite of 10 s", took[0], took[1], "the suite")
}
