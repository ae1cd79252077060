package agents

var codex = Driver{CLI: "codex", Program: "codex", Profile: plain.Profile, Start: plain.Start}
