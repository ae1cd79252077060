package testresults

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	mavenMainClasses = []string{
		"org.codehaus.plexus.classworlds.launcher.Launcher", "org.apache.maven.wrapper.MavenWrapperMain",
	}
	gradleMainClasses = []string{"org.gradle.wrapper.GradleWrapperMain", "org.gradle.launcher.GradleMain"}
	gradleJar         = lazyregexp.New(`(^|/)gradle-(wrapper|gradle-cli-main-.*)\.jar$`)
)

// javaRun returns nil unless the arguments of java start Maven or Gradle.
func javaRun(args []string) wrappedRun {
	for i, arg := range args {
		javaArgs, toolArgs := args[:i+1], args[i+1:]
		isJar := i > 0 && args[i-1] == "-jar"
		switch {
		case slices.Contains(mavenMainClasses, arg):
			return mavenRun(javaArgs, toolArgs)
		case slices.Contains(gradleMainClasses, arg), isJar && gradleJar.MatchString(arg):
			return gradleRun(javaArgs, toolArgs)
		}
	}
	return nil
}

// mayPublish reports whether a build seems to upload something, which must not go on after a test has failed.
func mayPublish(args []string) bool {
	return slices.ContainsFunc(args, regexp.MustCompile(`(^|:)(deploy|publish|release|upload)`).MatchString)
}

// addJUnit records the tests in one of Maven's or Gradle's reports, for the module that is in dir.
func (w *wrapper) addJUnit(module, dir, path string) error {
	suite, err := readJUnit(path)
	if err != nil {
		return err
	}
	for _, testCase := range suite.Cases {
		test := testCase.test()
		test.Name = strings.TrimSpace(module + " " + test.Name)
		if test.Status == Skipped {
			test.Files = w.classFiles(dir, testCase.Class)
		}
		w.addTest(test)
	}
	return nil
}

// classFiles returns the source of a test class, if it is in one of the usual places.
func (w *wrapper) classFiles(dir, class string) []string {
	outerClass, _, _ := strings.Cut(class, "$")
	files, _ := fs.Glob(os.DirFS(dir), "src/*/*/"+strings.ReplaceAll(outerClass, ".", "/")+".*")
	for i, file := range files {
		files[i] = w.relative(filepath.Join(dir, file))
	}
	return files
}
