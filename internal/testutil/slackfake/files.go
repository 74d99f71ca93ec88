package slackfake

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"roundtable/internal/testutil/chat"
)

const maxFileBytes = 1 << 20

// CanvasSuffix is the name suffix of a file served as a canvas, whose reported size differs from the size of its HTML.
const CanvasSuffix = ".canvas.html"

type upload struct {
	name    string
	length  int
	content string
}

func (s *Slack) startUpload(c apiRequest) (object, error) {
	length, _ := strconv.Atoi(c.Get("length"))
	if length <= 0 || length > maxFileBytes || c.Get("filename") == "" {
		return nil, newValidationError("invalid_arguments", "file %q of %d bytes", c.Get("filename"), length)
	}
	id := s.newID("F")
	s.uploads[id] = &upload{name: c.Get("filename"), length: length}
	return object{"file_id": id, "upload_url": s.server.URL + "/upload/" + id}, nil
}

func (s *Slack) serveUpload(w http.ResponseWriter, r *http.Request) {
	var content []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		content, err = io.ReadAll(part)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.faults.uploadStatus != 0 {
		w.WriteHeader(s.faults.uploadStatus)
		return
	}
	pending := s.uploads[r.PathValue("id")]
	if err != nil || pending == nil {
		http.Error(w, "bad upload", http.StatusBadRequest)
		return
	}
	pending.content = string(content)
}

func (s *Slack) completeUpload(c apiRequest) (object, error) {
	var files []struct{ ID string }
	if json.Unmarshal([]byte(c.Get("files")), &files) != nil || len(files) != 1 {
		return nil, newValidationError("invalid_arguments", "files is %s", c.Get("files"))
	}
	id := files[0].ID
	sent := s.uploads[id]
	if sent == nil || len(sent.content) != sent.length {
		return nil, newValidationError("file_not_found", "%s was not uploaded at its stated length", id)
	}
	m, err := s.newBotMessage(c.Get("channel_id"), c.Get("thread_ts"))
	if err != nil {
		return nil, err
	}
	delete(s.uploads, id)
	shared := []object{s.shareFile(id, chat.File{Name: sent.name, Content: sent.content}, m)}
	m.FileContent, m.payload = sent.content, mergeObjects(m.payload, object{"subtype": "file_share", "files": shared})
	m.setContent(renderedContent{})
	return object{"files": shared}, s.publishMessage(m)
}

// file is a file attached to a message.
type file struct {
	chat.File
	id      string
	message *message
	deleted bool
}

// shareFile attaches f to parent and returns its JSON. For a user's file in a shared channel, that contains only the ID.
func (s *Slack) shareFile(id string, f chat.File, parent *message) object {
	s.files[id] = &file{File: f, id: id, message: parent}
	if parent.channel.shared && parent.payload["bot_id"] == nil {
		return object{"id": id, "mode": "file_access", "file_access": "check_file_info"}
	}
	return s.encodeFile(s.files[id])
}

func (s *Slack) encodeFile(f *file) object {
	fault := s.faults.files[f.Name]
	if fault.Tombstone {
		return object{"id": f.id, "mode": "tombstone"}
	}
	encoded := object{
		"id": f.id, "name": f.Name, "size": len(f.Content), "mode": "hosted", "is_external": fault.External,
		"url_private": cmp.Or(fault.URL, s.server.URL+"/files-pri/"+f.id),
	}
	if title, isCanvas := strings.CutSuffix(f.Name, CanvasSuffix); isCanvas {
		encoded["filetype"], encoded["title"], encoded["size"] = "quip", title, 1
	}
	if fault.External {
		encoded["mode"] = "external"
	}
	return encoded
}

// getFile returns the file id if the bot can access it.
func (s *Slack) getFile(id string) (*file, error) {
	switch f := s.files[id]; {
	case f == nil || f.message.channel.botAbsent:
		return nil, newAPIError("file_not_found")
	case f.deleted:
		return nil, newAPIError("file_deleted")
	default:
		return f, nil
	}
}

func (s *Slack) getFileInfo(c apiRequest) (object, error) {
	f, err := s.getFile(c.Get("file"))
	if err != nil {
		return nil, err
	}
	return object{"file": s.encodeFile(f)}, nil
}

func (s *Slack) deleteFile(c apiRequest) (object, error) {
	f, err := s.getFile(c.Get("file"))
	if err != nil {
		return nil, err
	}
	if f.message.payload["bot_id"] == nil {
		return nil, newValidationError("cant_delete_file", "it is %s's", f.message.Author)
	}
	f.deleted = true
	s.removeMessages(func(m *message) bool { return m == f.message })
	return nil, nil
}

// serveFile serves a download, and redirects unauthorized requests to the sign-in page.
func (s *Slack) serveFile(w http.ResponseWriter, r *http.Request) {
	var shared chat.File
	fault := FileFault{RedirectTo: "/?redir=" + url.QueryEscape(r.URL.Path)}
	s.withLock(func() {
		f, err := s.getFile(r.PathValue("id"))
		if err == nil && r.Header.Get("Authorization") == "Bearer "+BotToken && !s.faults.tokenRevoked && s.useScope("files:read") {
			shared, fault = f.File, s.faults.files[f.Name]
		}
	})
	switch {
	case fault.RedirectTo != "":
		http.Redirect(w, r, fault.RedirectTo, http.StatusFound)
	case fault.SignIn:
		serveSignIn(w, r)
	default:
		http.ServeContent(w, r, shared.Name, time.Time{}, strings.NewReader(shared.Content))
	}
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in</title>")
}
