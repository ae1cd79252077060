package agents

var gemini = Driver{CLI: "gemini", Program: "gemini", Profile: plain.Profile, Start: plain.Start}
