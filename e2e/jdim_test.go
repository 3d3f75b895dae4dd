//go:build linux && jdim

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/japanese"
)

type gatewayStatus struct {
	Gateway string `json:"gateway"`
}

func TestJDimListsReadsRefreshesAndPosts(t *testing.T) {
	if !sealed(t, jdimNeeds) {
		return
	}
	n := foundWithGroup(t, tcp)
	n.manager.run("admin", "add-board", "games")
	n.set("max-posts", "7")
	reader := n.addPeer("--no-serve", "--2ch", "127.0.0.1:0")
	root := one[gatewayStatus](reader, "status").Gateway
	thread := n.manager.newThread("お茶 & 😀 (2)").Thread
	n.manager.post(thread, "消される投稿\n<> 〜")
	key := strings.TrimPrefix(string(thread), "general/")
	dat, url := "general/"+key+".dat", root+"general/dat/"+key+".dat"

	j := startJDim(t, root)
	j.awaitFile("general/subject.txt", key+".dat<>お茶 &amp; &#128512; (2) (2)\n")
	j.awaitFile("general/SETTING.TXT", "BBS_THREAD_STOP=7\n")
	j.openFirstThread("お茶 & 😀 (2)")
	j.awaitFile(dat, " 消される投稿 <br> &lt;&gt; &#12316; <>\n")

	n.manager.post(thread, "three", "--name", "Aki#a")
	j.refreshUntil(j.holds(dat, "Aki </b>◆ZnBI2EKkq. <b><><>"))

	const reply = ">>1 緑茶 😀 髙 <> &\n  二行目"
	j.openForm("書き込み")
	j.paste(reply)
	j.keys("alt+w")
	j.awaitWindow("JDim - お茶") // the form closes on success alone
	j.refreshUntil(j.holds(dat, " &gt;&gt;1 緑茶 &#128512; 髙 &lt;&gt; &amp; <br>   二行目 <>\n"))
	posts := n.manager.read(thread)
	require.Len(t, posts, 4)
	assert.Equal(t, reply, posts[3].Text)
	assert.Equal(t, string(download(t, url)), string(j.file(dat)))

	// First with nothing but the deletions to fetch, which the gateway notes when JDim asks.
	n.manager.run("mod", "delete", string(thread), "1")
	n.manager.run("mod", "delete", string(thread), "2")
	j.refreshUntil(func() error { return fileHolds(filepath.Join(reader.dir, "served", key+"-general.json"), `"deleted"`) })
	n.manager.post(thread, "after the deletion")
	j.refreshUntil(j.holds(dat, "after the deletion"))

	members := n.members(thread)
	members[0].kill()
	n.manager.post(thread, "after the takeover")
	n.manager.awaitLog(members[0].short() + " does not answer")
	j.refreshUntil(j.holds(dat, "after the takeover"))

	reader.stop()
	reader.start()
	n.manager.post(thread, "after the restart")
	j.refreshUntil(j.holds(dat, "８<><>Over 7 Thread<>"))

	// JDim keeps the text that it had. All else, and every offset, is as the gateway has it.
	theirs, ours := bytes.SplitAfter(j.file(dat), []byte("\n")), bytes.SplitAfter(download(t, url), []byte("\n"))
	require.Len(t, theirs, 8+1)
	assert.Equal(t, ours[2:], theirs[2:])
	for i := range 2 {
		assert.Len(t, ours[i], len(theirs[i]))
		assert.Contains(t, fromCP932(ours[i]), "あぼーん<>あぼーん<>あぼーん<>あぼーん ")
	}
	assert.NotRegexp(t, `broken|failed to resume|Range Not Satisfiable`, j.process.stderr.String())

	j.keys("ctrl+w")
	j.awaitWindow("JDim - General")
	j.startThread("JDim から 🍵", "新しいスレッド")
	j.awaitWindow("JDim - General")
	j.refreshUntil(j.holds("general/subject.txt", "<>JDim から &#127861; (1)\n"))
	started := n.list()[0]
	assert.Equal(t, "JDim から 🍵", started.Title)
	assert.Equal(t, "新しいスレッド", n.manager.read(started.Thread)[0].Text)

	j.openFromMenu()
	j.awaitFile("games/SETTING.TXT", "BBS_TITLE=games\n")

	j.quit()
	info := string(j.file("general/info/" + key + ".info"))
	assert.Contains(t, info, "\nload = 8\n")
	assert.Regexp(t, `\nposted = +4\n`, info, "JDim knows its own post by the text")
	assert.Regexp(t, `\nstatus = (1|17)\n`, info, "it is normal, perhaps updated, and neither archived nor broken")
}

func TestJDimShowsWhyAPostIsRefused(t *testing.T) {
	if !sealed(t, jdimNeeds) {
		return
	}
	n := foundAs(t, "Test", tcp, "--2ch", "127.0.0.1:0")
	thread := n.manager.newThread("Tea").Thread
	j := startJDim(t, one[gatewayStatus](n.manager, "status").Gateway)
	j.openFirstThread("Tea")
	j.awaitFile(string(thread)+".dat", " Tea <>Tea\n")
	n.manager.run("mod", "close", string(thread))
	j.openForm("書き込み")
	j.paste("too late")
	j.keys("alt+w")
	j.awaitWindow("書き込みエラー")
	await(t, func() error {
		if complaints := j.process.stderr.String(); !strings.Contains(complaints, string(thread)+" is closed") {
			return fmt.Errorf("JDim has not found the cause: %q", complaints)
		}
		return nil
	})
}

func download(t *testing.T, url string) []byte {
	t.Helper()
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	return body
}

func fromCP932(raw []byte) string {
	text, _ := japanese.ShiftJIS.NewDecoder().Bytes(raw) // it replaces what it cannot decode
	return string(text)
}

func fileHolds(path, text string) error {
	content, err := os.ReadFile(path)
	if err == nil && !strings.Contains(fromCP932(content), text) {
		return fmt.Errorf("%s lacks %q:\n%s", path, text, fromCP932(content))
	}
	return err
}
