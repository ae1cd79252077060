package logs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// fieldKind is the value of a field's `mask` tag.
type fieldKind string

const (
	textField    fieldKind = ""
	nameField    fieldKind = "no"
	commandField fieldKind = "command"
)

// MaskFreeText returns a copy of value with the secrets in its free text masked. Names, ids and kinds stay as they
// are, since the run depends on them: contracts.Event says how they are told apart.
func MaskFreeText[T any](m *Masker, value T) T {
	if len(m.forms()) == 0 {
		return value
	}
	encoded := string(contracts.JSON(value))
	if m.Mask(encoded) == encoded {
		return value
	}
	return rewriteText(value, func(text string, kind fieldKind) string {
		if kind == commandField {
			return m.maskCommand(text)
		}
		return m.Mask(text)
	})
}

// maskedVariable stands in a stored command for the value of a variable. Without a name, it stands for a secret that
// is no variable's whole value.
var maskedVariable = lazyregexp.New(`\*\*\*\{(\w*)\}`)

// maskCommand masks a command in a way that RestoreCommands can undo.
func (m *Masker) maskCommand(command string) string {
	variables := os.Environ()
	// Longest first, so that a value is not split by another that it contains.
	slices.SortFunc(variables, func(a, b string) int {
		_, valueA, _ := strings.Cut(a, "=")
		_, valueB, _ := strings.Cut(b, "=")
		return cmp.Compare(len(valueB), len(valueA))
	})
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if strings.Contains(command, value) && m.Mask(value) != value {
			command = strings.ReplaceAll(command, value, "***{"+name+"}")
		}
	}
	return m.replaceSecrets(command, "***{}")
}

// MaskedCommands lists the commands of a masked value that held a secret.
func MaskedCommands[T any](value T) []string {
	var commands []string
	rewriteText(value, func(text string, kind fieldKind) string {
		if kind == commandField && maskedVariable.MatchString(text) {
			commands = append(commands, text)
		}
		return text
	})
	return commands
}

// RestoreCommands returns a copy of a stored value whose commands have their secrets back, from the environment.
func RestoreCommands[T any](value T) (T, error) {
	if !maskedVariable.Match(contracts.JSON(value)) {
		return value, nil
	}
	var errs []error
	restored := rewriteText(value, func(text string, kind fieldKind) string {
		if kind != commandField {
			return text
		}
		command, err := restoreCommand(text)
		errs = append(errs, err)
		return command
	})
	return restored, errors.Join(errs...)
}

func restoreCommand(stored string) (string, error) {
	var err error
	command := maskedVariable.ReplaceAllStringFunc(stored, func(mark string) string {
		name := maskedVariable.FindStringSubmatch(mark)[1]
		value, isSet := os.LookupEnv(name)
		if name == "" {
			err = fmt.Errorf("`%s` holds a secret, which convene does not store: "+
				"write it as a $VARIABLE, and list that in workspace.env", stored)
		} else if !isSet {
			err = fmt.Errorf("`%s` holds the value of %s, which convene does not store: set that variable",
				stored, name)
		}
		return value
	})
	return command, err
}

// RewriteFreeText returns a copy of value with rewrite applied to its free text and its commands.
func RewriteFreeText[T any](value T, rewrite func(string) string) T {
	return rewriteText(value, func(text string, _ fieldKind) string { return rewrite(text) })
}

// rewriteText returns a deep copy of value, with rewrite applied to its free text and its commands.
func rewriteText[T any](value T, rewrite func(string, fieldKind) string) T {
	var clone T
	_ = json.Unmarshal(contracts.JSON(value), &clone) // it was a T a moment ago
	rewriteValue(reflect.ValueOf(&clone).Elem(), textField, rewrite)
	return clone
}

func rewriteValue(v reflect.Value, kind fieldKind, rewrite func(string, fieldKind) string) {
	if kind == nameField || !v.CanSet() {
		return
	}
	switch v.Type() {
	case reflect.TypeFor[string]():
		v.SetString(rewrite(v.String(), kind))
		return
	case reflect.TypeFor[json.RawMessage]():
		if v.Len() > 0 {
			v.SetBytes(textutil.MaskJSON(v.Bytes(), func(text string) string { return rewrite(text, kind) }))
		}
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		rewriteValue(v.Elem(), kind, rewrite)
	case reflect.Slice:
		for i := range v.Len() {
			rewriteValue(v.Index(i), kind, rewrite)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			element := reflect.New(v.Type().Elem()).Elem()
			element.Set(v.MapIndex(key))
			rewriteValue(element, kind, rewrite)
			v.SetMapIndex(key, element)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			rewriteValue(value, fieldKind(field.Tag.Get("mask")), rewrite)
		}
	}
}
