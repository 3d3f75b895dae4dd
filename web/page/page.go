// Package page holds the files of the web page, and serves them. They are the
// same for everyone and hold no secret: the page gets all else from the API.
//
// The files are plain ES modules and CSS, with no build step. All but the two at
// the root are served under a hash of them all, so that a browser can keep them
// for good and never mixes two releases.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed files
var embedded embed.FS

const (
	indexPath  = "/"
	workerPath = "/worker.js" // a service worker reaches only what is below it
	filesPath  = "/page/"

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types worker"
)

// contentTypes are not left to package mime, which believes the Windows registry.
var contentTypes = map[string]string{
	"":     "text/html; charset=utf-8",
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml",
}

// Has reports whether a path is for [Serve].
func Has(urlPath string) bool {
	return urlPath == indexPath || urlPath == workerPath || strings.HasPrefix(urlPath, filesPath)
}

// Serve answers a request for one of the page's files.
func Serve(w http.ResponseWriter, r *http.Request) {
	content, found := site()[r.URL.Path]
	if !found {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(r.URL.Path)])
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	if strings.HasPrefix(r.URL.Path, filesPath) {
		header.Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// site maps each path to its content.
var site = sync.OnceValue(func() map[string][]byte {
	names, contents := readFiles()
	digest := sha256.New()
	for _, name := range names {
		fmt.Fprintln(digest, name, sha256.Sum256(contents[name]))
	}
	root := fmt.Sprintf("%s%x/", filesPath, digest.Sum(nil)[:6])

	served := map[string][]byte{}
	var paths, preloads []string
	for _, name := range names {
		if !strings.Contains(name, "/") {
			continue
		}
		served[root+name], paths = contents[name], append(paths, root+name)
		if path.Ext(name) == ".js" {
			preloads = append(preloads, fmt.Sprintf(`<link rel="modulepreload" href="%s%s">`, root, name))
		}
	}
	fill := strings.NewReplacer("$ROOT/", root, "$PATHS", strings.Join(paths, " "), "<!-- $PRELOADS -->", strings.Join(preloads, "\n")).Replace
	served[indexPath] = []byte(fill(string(contents["index.html"])))
	served[workerPath] = []byte(fill(string(contents["worker.js"])))
	return served
})

func readFiles() (names []string, contents map[string][]byte) {
	contents = map[string][]byte{}
	// Reading what is embedded cannot fail.
	_ = fs.WalkDir(embedded, "files", func(file string, entry fs.DirEntry, _ error) error {
		if name := strings.TrimPrefix(file, "files/"); !entry.IsDir() {
			names = append(names, name)
			contents[name], _ = embedded.ReadFile(file)
		}
		return nil
	})
	return names, contents
}
