//go:build bench

package bench

import (
	"crypto/rand"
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
	timeRun := func() time.Duration {
		took := p.timeConvene(0, "run", "--flow=single", task)
		if !p.lastResult().Verified {
			t.Fatal("the run is not verified")
		}
		return took
	}
	timeRunOnNewBase := func() time.Duration {
		p.Write("base.txt", rand.Text())
		p.commit()
		return timeRun()
	}
	timeSuite := func() time.Duration { return p.timeCommand(0, "node", "--test") }
	took := medians(3, timeRunOnNewBase, timeRun, timeSuite)
	onNewBase, warm, suite := took[0], took[1], took[2]
	recordAgainstBaseline(1.15, "suite: a warm run, with a suite of 10 s", warm, suite, "the suite")
	recordAgainstBaseline(1.15, "suite: the same on a base not yet checked", onNewBase, 2*suite, "the suite twice")
}
