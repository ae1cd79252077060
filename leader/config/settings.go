package config

import (
	"time"

	"convene/contracts"
)

func fileKeys(c *Config) []key {
	return []key{
		{"defaults", "What every agent inherits.", ref("agent"), (*reader).declareDefaults},
		{"agents", "The team, by name. leader, worker, reviewer and judge exist without being listed.", agentsSchema, (*reader).declareAgents},
		bind("checks", &c.Checks, listOf(filled), "Shell commands that must pass on the result. Detected if left out; [] means none."),
		bind("protect", &c.Protect, globs, "Files that no agent may change."),
		section("workspace", workspaceKeys(&c.Workspace), "How the private copies of the project are set up."),
		section("limits", limitKeys(&c.Limits), "Bounds on a whole run."),
		{"subagents", "What a spawned agent inherits, over the defaults.", ref("agent"), func(r *reader, n *node) { r.subagents = append(r.subagents, n) }},
		{"tools", "Your own tools for agents, by name.", toolsSchema, (*reader).declareTools},
		{"bindings", "Rules that choose the agent or flow from --from.", bindings().schema, func(r *reader, n *node) { r.bindings = n }},
		{"flows", "Your own flows, by name. One with a built-in name replaces that flow.", flowsSchema, (*reader).declareFlows},
	}
}

func workspaceKeys(w *contracts.WorkspaceSettings) []key {
	return []key{
		bind("setup", &w.Setup, listOf(filled), "Shell commands that prepare a new workspace, and run again when a manifest changes. Detected if left out; [] means none."),
		bind("copy", &w.Copy, globs, "Ignored files that the work needs, such as .env. They are never committed."),
		bind("writable", &w.Writable, listOf(location), "Paths outside the workspace that agents and checks may write to."),
		bind("env", &w.Env, listOf(variable), "Variables to pass on although they look like secrets."),
		bind("fence", &w.Fence, boolean, "Whether the system confines writes to the workspace. Default: true."),
	}
}

func limitKeys(l *contracts.Limits) []key {
	return []key{
		bind("jobs", &l.Jobs, count(1, contracts.MaxJobs), "Calls that may run at once. Default: 5."),
		bind("timeout", &l.Timeout, duration, "The longest attempt or check. Default: 30m."),
		bind("idle", &l.Idle, duration, "How long a streaming CLI may show no progress. Default: 10m."),
		bind("retries", &l.Retries, count(0, 1000), "Further attempts by the same agent after a failure. Default: 2."),
		bind("calls", &l.Calls, count(1, 1_000_000), "Attempts in a run. Default: 100."),
		handle("budget", budget, "US dollars for a run. Default: 20, except on a subscription.",
			func(amount float64, _ *node) { l.Budget, l.OwnBudget = amount, true }),
		bind("tokens", &l.Tokens, tokens, "Tokens for a run, such as 2M. Default: 0, which is no limit."),
		bind("wait", &l.Wait, durationOrZero, "Time that a run may spend waiting out rate limits. Default: 6h, or 5m in CI."),
	}
}

func defaultLimits(ci bool) contracts.Limits {
	limits := contracts.Limits{Jobs: 5, Timeout: 30 * time.Minute, Idle: 10 * time.Minute, Retries: 2, Calls: 100, Budget: 20, Wait: 6 * time.Hour}
	if ci {
		limits.Wait = 5 * time.Minute
	}
	return limits
}
