package cmd

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"convene/leader/config"
)

// explainFlagError adds what the user most likely meant.
func explainFlagError(cmd *cobra.Command, err error) error {
	if repeated, ok := errors.AsType[repeatedFlagError](err); ok {
		return repeated
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if meant := config.Nearest(unknown.GetSpecifiedName(), names); meant != "" {
			return fmt.Errorf("%w (did you mean --%s?)", err, meant)
		}
	}
	if takesTask := cmd.Flags().Lookup("task-file") != nil; takesTask {
		return fmt.Errorf("%w\nSee %s --help. Put -- before a task that begins with a dash", err, cmd.CommandPath())
	}
	return fmt.Errorf("%w\nSee %s --help", err, cmd.CommandPath())
}

// explainUnknownCommand takes the unknown word for a task, unless it resembles a command, which cobra then suggests.
func explainUnknownCommand(root *cobra.Command, args []string, err error) error {
	flags := pflag.NewFlagSet(root.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(root.PersistentFlags())
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetInterspersed(false)
	flags.SetOutput(io.Discard)
	if flags.Parse(args) != nil || len(root.SuggestionsFor(flags.Arg(0))) > 0 {
		return err
	}
	return fmt.Errorf("%w\nTo start a run: convene run \"TASK\"", err)
}

// refuseEmptyValues catches a shell variable that is not set. Taken as not given, it would stand for the latest run,
// every step or a default.
func refuseEmptyValues(cmd *cobra.Command, args []string) error {
	var errs []error
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if hasEmptyValue(flag) {
			errs = append(errs, fmt.Errorf("--%s is empty: give a value, or leave the flag out", flag.Name))
		}
	})
	if takesRun := strings.Contains(cmd.Use, "RUN"); takesRun && slices.ContainsFunc(args, isBlank) {
		errs = append(errs, fmt.Errorf("an argument is empty: %s", cmd.UseLine()))
	}
	return errors.Join(errs...)
}

func hasEmptyValue(flag *pflag.Flag) bool {
	if list, repeats := flag.Value.(pflag.SliceValue); repeats {
		values := list.GetSlice()
		return len(values) == 0 || slices.ContainsFunc(values, isBlank)
	}
	return isBlank(flag.Value.String())
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// refuseRepeats is for flags that look as if their values would add up. By default, all but the last would be dropped.
func refuseRepeats(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		flag.Value = singleValue{Value: flag.Value, flag: flag}
	}
}

type singleValue struct {
	pflag.Value
	flag *pflag.Flag
}

func (v singleValue) Set(value string) error {
	if v.flag.Changed && value != v.String() {
		return repeatedFlagError{name: v.flag.Name}
	}
	return v.Value.Set(value)
}

type repeatedFlagError struct{ name string }

func (e repeatedFlagError) Error() string {
	message := fmt.Sprintf("--%s takes one value: give it once", e.name)
	if e.name == "agent" {
		message += ", and set any other agent under `agents` in convene.yaml"
	}
	return message
}
