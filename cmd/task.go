package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"convene/contracts"
	"convene/leader/config"
)

// readTask returns the task from the arguments or from --task-file, or "" if there is neither.
func (a *app) readTask(args []string, file string) (string, error) {
	if file == "" {
		return readTaskText(strings.NewReader(strings.Join(args, " ")))
	}
	if len(args) > 0 {
		return "", errors.New("the task is given twice: use an argument or --task-file")
	}
	source := a.stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return "", fmt.Errorf("--task-file: %w", err)
		}
		defer opened.Close()
		source = opened
	}
	task, err := readTaskText(source)
	if err != nil {
		return "", err
	}
	if task == "" {
		return "", fmt.Errorf("--task-file %s is empty", file)
	}
	return task, nil
}

// readTaskText checks the size and the encoding of a task, and trims it.
func readTaskText(source io.Reader) (string, error) {
	task, err := config.ReadText(source, contracts.MaxTask)
	if errors.Is(err, config.ErrTooLarge) {
		return "", fmt.Errorf("the task is larger than the limit of %d KiB: "+
			"put the material in a file, and hand that over with --attach", contracts.MaxTask>>10)
	}
	if err != nil {
		return "", fmt.Errorf("read the task: %w", err)
	}
	return strings.TrimSpace(task), nil
}
