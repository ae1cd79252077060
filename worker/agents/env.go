package agents

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Env is a process's environment.
type Env map[string]string

// Environ is convene's own environment.
func Environ() Env {
	env := Env{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// With gives e with other laid over it.
func (e Env) With(other Env) Env {
	merged := Env{}
	maps.Copy(merged, e)
	maps.Copy(merged, other)
	return merged
}

// List gives e as exec takes it.
func (e Env) List() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// readSettings reads a CLI's JSON settings. What is missing or malformed is for the CLI to report.
func readSettings[T any](path string) (settings T) {
	content, _ := os.ReadFile(path)
	_ = json.Unmarshal(content, &settings)
	return settings
}

// host is an endpoint without the password or key that its address may hold.
func host(endpoint string) string {
	address, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return address.Host
}
