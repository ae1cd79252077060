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

// readTask takes the task from the arguments or from a file, and gives "" if there is neither.
func (a *app) readTask(args []string, file string) (string, error) {
	var source io.Reader = strings.NewReader(strings.Join(args, " "))
	switch {
	case file != "" && len(args) > 0:
		return "", errors.New("the task is given twice: use an argument or --task-file")
	case file == "-":
		source = a.in
	case file != "":
		opened, err := os.Open(file)
		if err != nil {
			return "", fmt.Errorf("--task-file: %w", err)
		}
		defer opened.Close()
		source = opened
	}
	task, err := config.ReadText(source, contracts.MaxTask)
	if errors.Is(err, config.ErrTooLarge) {
		return "", fmt.Errorf("the task is larger than the limit of %d KiB: put the material in a file of the project, and name that file in the task", contracts.MaxTask>>10)
	} else if err != nil {
		return "", fmt.Errorf("read the task: %w", err)
	}
	if task = strings.TrimSpace(task); task == "" && file != "" {
		return "", fmt.Errorf("--task-file %s is empty", file)
	}
	return task, nil
}
