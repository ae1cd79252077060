package detect

import (
	"os"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	gradleSettings = []string{"settings.gradle", "settings.gradle.kts"}
	gradleFiles    = append([]string{"build.gradle", "build.gradle.kts"}, gradleSettings...)
	javaManifests  = append([]string{"pom.xml"}, gradleFiles...)

	xmlComment             = lazyregexp.New(`(?s)<!--.*?-->`)
	mavenModule            = lazyregexp.New(`<(?:module|subproject)>\s*([^<\s]+?)(?:/pom\.xml)?\s*</`)
	mavenRepositoryFlag    = lazyregexp.New(`-Dmaven\.repo\.local=(\S+)`)
	mavenRepositorySetting = lazyregexp.New(`<localRepository>\s*([^<]*?)\s*</`)
)

// javaCheck returns none for a module of a larger build: it may need its siblings, which only the root builds.
func javaCheck(f folder) string {
	switch {
	case isMavenModule(f) || isGradleModule(f):
		return ""
	case f.has("pom.xml") && f.has("mvnw"):
		return "./mvnw -B test"
	case f.has(gradleFiles...) && f.has("gradlew"):
		return "./gradlew --no-daemon test"
	case f.has("pom.xml"):
		return "mvn -B test"
	}
	return "gradle --no-daemon test"
}

// javaSetup returns none, since both tools fetch what they need as they build.
func javaSetup(f folder) (string, folder) { return "", f }

func isMavenModule(f folder) bool {
	return slices.ContainsFunc(withParents(f.dir)[1:], func(dir string) bool {
		pom := xmlComment.ReplaceAllString(f.files.folder(dir).read("pom.xml"), "")
		return slices.ContainsFunc(captures(mavenModule, pom), func(module string) bool {
			return resolve(dir, module) == f.dir
		})
	})
}

func isGradleModule(f folder) bool {
	root := f.nearest(func(f folder) bool { return f.has(gradleSettings...) })
	return f.has(gradleFiles...) && root.dir != f.dir
}

// mavenRepository returns the folder where Maven keeps what it downloads.
func mavenRepository(env map[string]string) string {
	home := env["HOME"]
	settings, _ := os.ReadFile(home + "/.m2/settings.xml")
	choices := slices.Concat(
		captures(mavenRepositoryFlag, env["MAVEN_ARGS"]+" "+env["MAVEN_OPTS"]),
		captures(mavenRepositorySetting, xmlComment.ReplaceAllString(string(settings), "")),
		[]string{home + "/.m2/repository"},
	)
	return strings.NewReplacer("${user.home}", home, "${env.HOME}", home).Replace(choices[0])
}
