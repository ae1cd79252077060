// Command convene runs coding agents as a team, and hands back a git branch that it has checked.
package main

import (
	"os"

	"convene/cmd"
)

func main() { os.Exit(cmd.Main()) }
