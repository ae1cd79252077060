package cmd

import "github.com/spf13/cobra"

// Commands gives the tree of commands, to be described and not run. A release's man pages are made from it.
func Commands() *cobra.Command { return new(app).root() }
