//go:build bench

package bench

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"convene/contracts"
)

// The project's dependencies are about as many, and as large, as those of Express.
const (
	packageCount    = 400
	filesPerPackage = 20
	linesPerFile    = 150
)

// The leader plans for five seconds, and then four workers take five each, side by side. Acceptance takes no time.
const setupAgent = `test -e node_modules/p0/index.js || exit
sleep 5
if test $CONVENE_ROLE = plan; then
	echo '{"summary": "Add files", "contract": {"text": "Files"}, "tasks": [
	  {"id": "a", "goal": "A", "owns": ["a.txt"]}, {"id": "b", "goal": "B", "owns": ["b.txt"]},
	  {"id": "c", "goal": "C", "owns": ["c.txt"]}, {"id": "d", "goal": "D", "owns": ["d.txt"]}]}'
	exit
fi
echo x$$ >$CONVENE_TASK.txt
` + shellAnswerDone

func TestSetup(t *testing.T) {
	const criticalPath = 10 * time.Second
	p := newProject(t, setupAgent, "")
	p.configure("") // so that the set-up and the check are detected
	installs := p.countInstalls()
	p.addDependencies()
	p.timeCommand(0, "npm", "ci") // fills npm's cache, as on a machine that has built the project before

	timeInstall := func() time.Duration {
		// Both timings then follow a removal, which slows some file systems.
		p.timeConvene(0, "clean")
		must(t, os.RemoveAll(p.Project+"/node_modules"))
		return p.timeCommand(0, "npm", "ci")
	}
	timeCheck := func() time.Duration { return p.timeCommand(0, "npm", "test") }
	timeRun := func() time.Duration {
		before := installs()
		took := p.timeConvene(0, "run", task)
		if count := installs() - before; count != 1 {
			t.Fatalf("the run made %d installs", count)
		}
		p.readResultFile("d.txt")
		return took
	}
	took := medians(3, timeInstall, timeCheck, timeRun)
	install, check, run := took[0], took[1], took[2]
	t.Logf("npm ci takes %v, and npm test %v", install, check)
	recordAgainstBaseline(1.2, "setup: 400 packages, a leader and 4 workers, cold", run,
		install+criticalPath+check, "npm ci + critical path + npm test")
}

// countInstalls puts the real npm on PATH, and returns a function that says how many installs it has begun.
func (p project) countInstalls() func() int {
	npm, err := exec.LookPath("npm")
	must(p.t, err)
	log := p.Tmp + "/installs" // where the fence lets it write
	p.Write(log, "")
	p.Write(p.Root+"/npm", fmt.Sprintf("#!/bin/sh\ncase $1 in ci|install) echo >>%q; esac\nexec %q \"$@\"\n", log, npm))
	p.Install(p.Root + "/npm")
	return func() int { return strings.Count(p.Read(log), "\n") }
}

// addDependencies commits a lock file of packages that a registry on loopback serves, and a test that loads them all.
func (p project) addDependencies() {
	mux := http.NewServeMux()
	registry := httptest.NewServer(mux)
	p.t.Cleanup(registry.Close)
	p.Write(p.Home+"/.npmrc", "registry="+registry.URL+"\naudit=false\nfund=false\nupdate-notifier=false\n")

	type object = map[string]any
	dependencies := object{}
	locked := object{"": object{"dependencies": dependencies}}
	var test strings.Builder
	for n := range packageCount {
		name := fmt.Sprint("p", n)
		tarball := packPackage(p.t, name)
		path := fmt.Sprintf("/%s/-/%[1]s-1.0.0.tgz", name)
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball) })
		hash := sha512.Sum512(tarball)
		dependencies[name] = "1.0.0"
		locked["node_modules/"+name] = object{
			"version":   "1.0.0",
			"resolved":  registry.URL + path,
			"integrity": "sha512-" + base64.StdEncoding.EncodeToString(hash[:]),
		}
		fmt.Fprintf(&test, "require(%q)\n", name)
	}
	manifest := object{"scripts": object{"test": "node test.js"}, "dependencies": dependencies}
	p.Write("package.json", string(contracts.JSON(manifest)))
	p.Write("package-lock.json", string(contracts.JSON(object{"lockfileVersion": 3, "packages": locked})))
	p.Write("test.js", test.String())
	p.Write(".gitignore", "node_modules\n")
	p.commit()
}

func packPackage(t *testing.T, name string) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	add := func(file, content string) {
		must(t, archive.WriteHeader(&tar.Header{Name: "package/" + file, Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	add("package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))
	add("index.js", "module.exports = require('./lib/0/0.js')\n")
	for n := range filesPerPackage - 2 {
		line := fmt.Sprintf("exports.name = 'file %d of %s'\n", n, name)
		add(fmt.Sprintf("lib/%d/%d.js", n%2, n), strings.Repeat(line, linesPerFile))
	}
	must(t, archive.Close())
	must(t, zipper.Close())
	return packed.Bytes()
}
