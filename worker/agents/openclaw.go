package agents

var openclaw = Driver{CLI: "openclaw", Program: "openclaw", Profile: plain.Profile, Start: plain.Start}
