package discordfake

import (
	"io"
	"net/http"

	"roundtable/internal/testutil/chat"
)

type attachment struct{ id, name, content string }

// storeFile assigns file an ID and makes it downloadable.
func (f *Fake) storeFile(file *attachment) *attachment {
	file.id = f.newID()
	f.files[file.id] = file
	return file
}

func (f *Fake) uploadFile(file chat.File) *attachment {
	return f.storeFile(&attachment{name: file.Name, content: file.Content})
}

func (f *Fake) encodeFile(file *attachment) object {
	link := f.URL() + "/attachments/" + file.id + "?hm=signed"
	return object{"id": file.id, "filename": file.name, "size": len(file.content), "url": link, "proxy_url": link}
}

// serveFile simulates the CDN, which requires a signed URL and must not receive the bot token.
func (f *Fake) serveFile(w http.ResponseWriter, r *http.Request) {
	var file *attachment
	var redirectURL string
	f.withLock(func() {
		if file, redirectURL = f.files[r.PathValue("id")], f.faults.fileRedirectURL; r.Header.Get("Authorization") != "" {
			f.reportViolation("the token was sent with a download")
		}
	})
	switch {
	case redirectURL != "":
		http.Redirect(w, r, redirectURL, http.StatusFound)
	case file == nil || r.URL.Query().Get("hm") != "signed":
		http.NotFound(w, r)
	default:
		_, _ = io.WriteString(w, file.content)
	}
}
