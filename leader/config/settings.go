package config

import (
	"time"

	"convene/contracts"
)

// ignoredKeyPrefix starts the top-level keys that are not read, which makes them a place for anchors.
const ignoredKeyPrefix = "x-"

const (
	maxRetries = 1000
	maxCalls   = 1_000_000
)

func topLevelKeys(c *Config) []key {
	return []key{
		declaration("defaults", (*reader).declareDefaults, ref("agent"),
			"What every agent inherits."),
		declaration("agents", (*reader).declareAgents, agentsSchema,
			"The team, by name. leader, worker, reviewer and judge exist without being listed."),
		field("checks", &c.Checks, listOf(checkEntry),
			"Shell commands that must pass on the result. [] means none. "+
				"If left out, they are detected, also for each other part of the project that a change touches."),
		field("protect", &c.Protect, globList,
			"Files that no agent may change."),
		section("workspace", workspaceKeys(&c.Workspace),
			"How the private copies of the project are set up."),
		section("commit", commitKeys(&c.Commit),
			"How the result's commits are made."),
		section("limits", limitKeys(&c.Limits),
			"Bounds on a whole run."),
		field("notify", &c.Notify, trimmedText,
			"A shell command that runs when a run stops or asks, with the JSON result on stdin. \"\" means none."),
		declaration("subagents", (*reader).declareSubagentDefaults, ref("agent"),
			"What a spawned agent inherits, over the defaults."),
		declaration("tools", (*reader).declareTools, toolsSchema,
			"Your own tools for agents, by name."),
		declaration("bindings", (*reader).declareBindings, bindingList().schema,
			"Rules that choose the agent or flow from --from."),
		declaration("flows", (*reader).declareFlows, mapSchema(ref("step")),
			"Your own flows, by name. One with a built-in name replaces that flow."),
	}
}

func workspaceKeys(w *contracts.WorkspaceSettings) []key {
	return []key{
		field("setup", &w.Setup, listOf(nonEmptyText),
			"Shell commands that prepare a new workspace, and run again when a manifest changes. "+
				"Detected if left out; [] means none."),
		field("copy", &w.Copy, globList,
			"Ignored files that the work needs, such as .env. They are never committed."),
		field("writable", &w.Writable, listOf(filePath),
			"Paths outside the workspace that agents and checks may write to."),
		field("env", &w.Env, listOf(variableName),
			"Variables to pass on although they look like secrets."),
		field("fence", &w.Fence, boolean,
			"Whether the system confines writes to the workspace. Default: true."),
	}
}

func commitKeys(c *contracts.CommitSettings) []key {
	return []key{
		field("squash", &c.Squash, boolean,
			"Whether a run's work becomes one commit. Default: false."),
		field("signoff", &c.Signoff, boolean,
			"Whether each commit gets your Signed-off-by line. Default: false."),
		field("hooks", &c.Hooks, boolean,
			"Whether the project's pre-commit and commit-msg hooks must pass. Default: false."),
	}
}

func limitKeys(l *contracts.Limits) []key {
	setBudget := func(amount float64, _ position) {
		l.Budget = amount
		l.OwnBudget = true
	}
	setCalls := func(calls int, _ position) {
		l.Calls = calls
		l.OwnCalls = true
	}
	return []key{
		field("jobs", &l.Jobs, integer(1, contracts.MaxJobs),
			"Calls that may run at once. Default: 5."),
		field("check_jobs", &l.CheckJobs, integer(1, contracts.MaxJobs),
			"Checks that may run at once, across all runs of the project. Default: 1."),
		field("timeout", &l.Timeout, duration,
			"The longest attempt or check. Default: 30m."),
		field("idle", &l.Idle, duration,
			"How long a streaming CLI may show no progress. Default: 10m."),
		field("retries", &l.Retries, integer(0, maxRetries),
			"Further attempts by the same agent after a failure. Default: 2."),
		fieldFunc("calls", setCalls, integer(1, maxCalls),
			"Attempts in a run. Default: 100, or 25 for each item of a backlog if that is more."),
		fieldFunc("budget", setBudget, budget,
			"US dollars for a run. Default: 20, except for what a subscription covers."),
		field("tokens", &l.Tokens, tokenCount,
			"Tokens for a run, such as 2M. Default: 0, which is no limit."),
		field("wait", &l.Wait, durationOrZero,
			"Time that a run may spend waiting out rate limits. Default: 6h, or 5m in CI."),
	}
}

func defaultLimits(ci bool) contracts.Limits {
	limits := contracts.Limits{
		Jobs:      5,
		CheckJobs: 1,
		Timeout:   30 * time.Minute,
		Idle:      10 * time.Minute,
		Retries:   2,
		Calls:     100,
		Budget:    20,
		Wait:      6 * time.Hour,
	}
	if ci {
		limits.Wait = 5 * time.Minute
	}
	return limits
}
