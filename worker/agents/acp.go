package agents

var acp = Driver{CLI: "acp", Program: "", Profile: plain.Profile, Start: plain.Start}

// Main runs the ACP bridge and exits, if this process was started as one.
func Main() {}
