package agents

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"convene/contracts"
)

func TestOpenClawReadsTheUsersSettings(t *testing.T) {
	state := t.TempDir()
	for name, content := range map[string]string{
		"openclaw.json": `{
			// JSON5
			models: {providers: {$include: ['providers.json5', 'openclaw.json']}},
			agents: {defaults: {model: {primary: 'own/m', fallbacks: ['google/g']}, models: {'anthropic/a': {alias: 'best'}}}},
			auth: {profiles: {main: {provider: 'anthropic'}}},
			channels: {telegram: {botToken: '${BOT_TOKEN}'}},
		}`,
		"providers.json5": `{
			own: {baseUrl: 'https://example.com/v1', apiKey: {source: 'env', id: 'MY_KEY'}, models: [{id: 'm', cost: {output: 2}}, {id: 'free'}]},
			other: {apiKey: 'written-in-the-file'},
		}`,
		".env": "export SOME_TOKEN='kept-in-dotenv'\n",
	} {
		if err := os.WriteFile(filepath.Join(state, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	profile := func(model string) Profile {
		return openclawProfile(contracts.Agent{Model: model}, Env{"OPENCLAW_STATE_DIR": state, "MY_KEY": "k", "ANTHROPIC_API_KEY": "k"})
	}

	p := profile("")
	slices.Sort(p.Secrets)
	if want := []string{"GEMINI_*", "GOOGLE_*", "MY_KEY", "OWN_*"}; !slices.Equal(slices.Compact(p.Secrets), want) {
		t.Errorf("it needs %q", p.Secrets)
	}
	if p.Login != "API key in MY_KEY" || p.Endpoint != "example.com" || !p.CostKnown {
		t.Errorf("got %+v", p)
	}
	var masked []string
	for name, value := range p.Settings {
		masked = append(masked, contracts.SecretsIn(name, value)...)
	}
	if slices.Sort(masked); !slices.Equal(masked, []string{"kept-in-dotenv", "written-in-the-file"}) {
		t.Errorf("it masks %q", masked)
	}
	if p := profile("free"); p.CostKnown || p.Endpoint != "example.com" {
		t.Errorf("a model with no price gives %+v", p)
	}
	if p := profile("best"); p.Login != "API key in ANTHROPIC_API_KEY" || !slices.Contains(p.Secrets, "ANTHROPIC_*") {
		t.Errorf("an alias gives %+v", p)
	}
}
