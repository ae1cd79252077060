package report

import (
	"maps"
	"slices"
	"time"

	"convene/contracts"
	"convene/logs"
)

// Stats are figures across the runs that are done or failed.
// Recent covers the latest runs, and Earlier as many runs before those, which together show the trend.
type Stats struct {
	Total   Figures `json:"total"`
	Recent  Figures `json:"recent"`
	Earlier Figures `json:"earlier"`
	Flows   []Group `json:"flows"`
	// Items are those of backlogs, by flow. A queue's run has failed if a single item has, and so says little.
	Items  []Group `json:"items"`
	Agents []Group `json:"agents"`
}

// Group is one flow's runs or items, or one agent's calls.
type Group struct {
	Name string `json:"name"`
	Figures
	Recent  Figures `json:"recent"`
	Earlier Figures `json:"earlier"`
}

// Figures summarise a set of runs or calls.
type Figures struct {
	Count          int      `json:"count"`
	SuccessRate    float64  `json:"success_rate"`
	MeanDurationMS int64    `json:"mean_duration_ms"`
	MeanCost       *float64 `json:"mean_cost_usd"`
	CostEstimated  bool     `json:"cost_estimated,omitempty"`
	// RetryShare is the share of attempts that were not the first of their call.
	RetryShare      float64 `json:"retry_share"`
	MeanBriefBytes  int64   `json:"mean_brief_bytes"`
	MeanInputTokens int64   `json:"mean_input_tokens"`
}

// sample is one run or item, or one agent's part in a call.
type sample struct {
	// age is the number of runs that are newer than this sample's run.
	age       int
	succeeded bool
	duration  time.Duration
	launches  []*logs.Launch
}

// maxTrendWindow is the most runs that Recent and Earlier each cover.
const maxTrendWindow = 10

// ComputeStats returns the statistics of runs, which must be ordered newest first.
func ComputeStats(runs []*logs.Run) Stats {
	var all []sample
	byFlow := map[string][]sample{}
	itemsByFlow := map[string][]sample{}
	byAgent := map[string][]sample{}
	for _, run := range runs {
		if !run.IsFinished() {
			continue
		}
		age := len(all)
		runSample := sample{age: age, succeeded: run.Outcome() == contracts.Done, duration: run.Duration()}
		for _, step := range run.Steps {
			runSample.launches = append(runSample.launches, step.Launches...)
			for agent, callSample := range callSamples(run, step, age) {
				byAgent[agent] = append(byAgent[agent], callSample)
			}
		}
		if items := itemSamples(run, age); len(items) > 0 {
			itemsByFlow[run.Spec.FlowName] = append(itemsByFlow[run.Spec.FlowName], items...)
		}
		all = append(all, runSample)
		byFlow[run.Spec.FlowName] = append(byFlow[run.Spec.FlowName], runSample)
	}

	window := min(maxTrendWindow, (len(all)+1)/2)
	total := newGroup("", all, window)
	return Stats{
		Total:   total.Figures,
		Recent:  total.Recent,
		Earlier: total.Earlier,
		Flows:   sortedGroups(byFlow, window),
		Items:   sortedGroups(itemsByFlow, window),
		Agents:  sortedGroups(byAgent, window),
	}
}

// itemSamples returns a sample for each item on which an agent has worked.
func itemSamples(run *logs.Run, age int) []sample {
	steps := run.StepsByItem()
	var samples []sample
	for _, item := range run.Items() {
		s := sample{age: age, succeeded: item.State.Status.IsIn()}
		for _, step := range steps[item.ID] {
			s.launches = append(s.launches, step.Launches...)
		}
		for _, launch := range s.launches {
			s.duration += launch.Duration(run.Now())
		}
		if len(s.launches) > 0 {
			samples = append(samples, s)
		}
	}
	return samples
}

// callSamples returns a sample for each agent that worked on a step. Only the agent that finished it has succeeded.
func callSamples(run *logs.Run, step *logs.Step, age int) map[string]sample {
	byAgent := map[string]sample{}
	for _, launch := range step.Launches {
		s := byAgent[string(launch.Agent)]
		s.age = age
		s.duration += launch.Duration(run.Now())
		s.launches = append(s.launches, launch)
		s.succeeded = launch == step.LastLaunch() && callSucceeded(step)
		byAgent[string(launch.Agent)] = s
	}
	return byAgent
}

func callSucceeded(step *logs.Step) bool {
	last := step.LastLaunch()
	if !last.Finished() {
		return false
	}
	// A checkpoint that finds drift fails its step, but its agent has done the job.
	return step.Status == contracts.StepDone || last.Role == contracts.RoleCheckpoint
}

func sortedGroups(samples map[string][]sample, window int) []Group {
	groups := []Group{}
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		groups = append(groups, newGroup(name, samples[name], window))
	}
	return groups
}

// newGroup summarises samples. Recent and Earlier each cover window runs.
func newGroup(name string, samples []sample, window int) Group {
	var recent, earlier []sample
	for _, s := range samples {
		switch {
		case s.age < window:
			recent = append(recent, s)
		case s.age < 2*window:
			earlier = append(earlier, s)
		}
	}
	return Group{Name: name, Figures: summarise(samples), Recent: summarise(recent), Earlier: summarise(earlier)}
}

func summarise(samples []sample) Figures {
	if len(samples) == 0 {
		return Figures{}
	}
	var usage contracts.Usage
	var duration time.Duration
	var successes, priced, retries, briefBytes int
	for _, s := range samples {
		sampleUsage := totalUsage(s.launches)
		usage = usage.Plus(sampleUsage)
		duration += s.duration
		if sampleUsage.Cost != nil {
			priced++
		}
		if s.succeeded {
			successes++
		}
		for _, launch := range s.launches {
			if launch.Attempt > 1 {
				retries += launch.Usage.Calls // 0 for a relaunch, so each attempt counts once
			}
			if launch.Reply != nil {
				briefBytes += launch.Reply.BriefSize
			}
		}
	}

	count := len(samples)
	attempts := max(usage.Calls, 1)
	figures := Figures{
		Count:           count,
		SuccessRate:     float64(successes) / float64(count),
		MeanDurationMS:  duration.Milliseconds() / int64(count),
		RetryShare:      float64(retries) / float64(attempts),
		MeanBriefBytes:  int64(briefBytes / attempts),
		MeanInputTokens: usage.InputTokens / int64(attempts),
	}
	if priced > 0 {
		figures.MeanCost = new(usage.Dollars() / float64(priced))
		figures.CostEstimated = usage.Estimated
	}
	return figures
}
