package agents

var opencode = Driver{CLI: "opencode", Program: "opencode", Profile: plain.Profile, Start: plain.Start}
