package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"convene/contracts"
	"convene/contracts/briefs"
	"convene/contracts/textutil"
	"convene/worker/agents"
	"convene/worker/guidance"
)

// Guides finds what instructs and restricts each agent of a run, once. It is safe for concurrent use.
type Guides struct {
	config Config
	source func() (*guidance.Source, error)

	mu      sync.Mutex
	byAgent map[contracts.Hash]Guide
}

// Guide is what instructs and restricts one agent.
type Guide struct {
	*guidance.Guide
	Project agents.Project
}

// NewGuides returns the run's Guides. It reads nothing until it is asked.
func (c Config) NewGuides() *Guides {
	source := func() (*guidance.Source, error) { return c.Repo.GuidanceSource(c.Spec, c.Copies) }
	return &Guides{config: c, source: sync.OnceValues(source), byAgent: map[contracts.Hash]Guide{}}
}

// For returns an agent's guide.
func (g *Guides) For(agent contracts.Agent) (Guide, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := contracts.HashOf(agent) // a sub-agent or an alias has the same name, and may have another CLI
	if guide, found := g.byAgent[key]; found {
		return guide, nil
	}
	source, err := g.source()
	if err != nil {
		return Guide{}, err
	}
	driver := driverOrPlain(agent)
	start := filepath.Clean(g.config.Spec.Folder)
	guide := Guide{Project: agents.Project{Checkout: source.Root}}
	guide.Project.Settings, err = source.Settings(driver.ProjectSettings, start)
	if err != nil {
		return Guide{}, err
	}
	layout, err := driver.Layout(agent, agents.Environ().With(agent.Env), guide.Project)
	if err != nil {
		return Guide{}, err
	}
	guide.Guide, err = source.Guide(layout, start)
	if err == nil {
		g.byAgent[key] = guide
	}
	return guide, err
}

// driverOrPlain takes an agent with no CLI, such as a person, for one that reads its workspace by itself.
func driverOrPlain(agent contracts.Agent) agents.Driver {
	driver, known := agents.Find(agent.CLI)
	if !known || agent.Name == contracts.Human {
		driver, _ = agents.Find(contracts.Plain)
	}
	return driver
}

// suppliedGuidance is what one attempt has of its agent's Guide.
type suppliedGuidance struct {
	project agents.Project
	// texts are the instructions and skills that the CLI does not load by itself.
	texts       []string
	substitutes []briefs.Substitute
	// local are the user's own files, of which the workspace has copies.
	local guidance.Files
}

// supplyGuidance gives the workspace the user's own instructions, and the trusted version of all that the CLI loads.
func (a *attempt) supplyGuidance() error {
	if driverOrPlain(a.agent).CLI == contracts.Plain && !a.lacksUsersInstructions() {
		return nil // which saves asking git
	}
	guide, err := a.guides.For(a.agent)
	if err != nil {
		return err
	}
	a.guidance.project = guide.Project
	a.guidance.local = guide.Local
	a.guidance.texts, err = guide.Write(a.guideDir())
	if err != nil {
		return err
	}
	if err := a.ws.CopyGuidance(guide.Local); err != nil || !guide.LoadsAny() {
		return err
	}
	substitutes, err := a.ws.Substitute(guide.LoadedIn(a.ws.Dir), guide.WouldLoad)
	for _, substitute := range substitutes {
		if _, isUsers := guide.Loaded[substitute.Path]; !isUsers && substitute.Work == nil {
			continue // it is convene's own
		}
		a.guidance.substitutes = append(a.guidance.substitutes, briefs.Substitute{
			Path:    substitute.Path,
			Aside:   filepath.Join(a.ws.Scratch, substitute.Aside),
			Deleted: substitute.Work == nil,
		})
	}
	return err
}

// lacksUsersInstructions reports whether the checkout has a common instruction file that the workspace's commit lacks.
func (a *attempt) lacksUsersInstructions() bool {
	exists := func(root, file string) bool {
		_, err := os.Lstat(filepath.Join(root, file))
		return err == nil
	}
	for _, folder := range guidance.FoldersDownTo(a.Spec.Folder) {
		for _, name := range guidance.Common {
			file := filepath.Join(folder, name)
			if exists(a.Repo.Root, file) && (!exists(a.ws.Dir, file) || slices.Contains(a.ws.Copied(), file)) {
				return true
			}
		}
	}
	return false
}

// guidanceNotices names the changes to guidance that are in no result: those to the copies of the user's ignored
// files, and those to the user's own files since before was taken.
func (a *attempt) guidanceNotices(before agents.UserGuidance) []string {
	var notices []string
	if files := a.ws.EditedCopies(a.guidance.local); len(files) > 0 {
		notices = append(notices, fmt.Sprintf("%s changed %s. Such ignored files are yours, so the change was dropped.",
			a.call.Step, textutil.List(files)))
	}
	if files := agents.UserGuidanceOf(a.agent).ChangedSince(before); len(files) > 0 {
		notices = append(notices, fmt.Sprintf("%s changed while an agent ran. If you did not do that, undo it: "+
			"it guides later agents, and your own use of %s.", textutil.List(files), a.agent.CLI))
	}
	return notices
}

func (a *attempt) guideDir() string { return filepath.Join(a.ws.Scratch, "guide") }

// guideForBrief returns the texts of the guide, unless the driver gives them to the CLI.
func (a *attempt) guideForBrief() []string {
	if driverOrPlain(a.agent).LoadsGuide {
		return nil
	}
	return a.guidance.texts
}
