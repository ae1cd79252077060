//go:build bench

package bench

import (
	"fmt"
	"testing"
)

func TestBrief(t *testing.T) {
	p := newProject(t, "wc -c >size.txt\n"+answer, "flows: {planned: {leader-worker: {tasks: [{id: a, goal: "+task+"}]}}}")
	for _, flow := range []string{"single", "planned"} {
		p.convene(0, "run", "--flow="+flow, task)
		var brief size
		_, err := fmt.Sscan(p.delivered("size.txt"), &brief)
		check(t, err)
		under(2*kb, "brief: added for a "+flow+" worker", brief-size(len(task)), size(len(task)), "the task")
	}
}
