package slackfake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// apiRequest is one Web API request, with form values or a JSON body.
type apiRequest struct {
	url.Values
	body []byte
}

func (c apiRequest) isTrue(name string) bool { return c.Get(name) == "true" || c.Get(name) == "1" }

type apiMethod struct {
	scope     string
	perMinute float64
	handler   func(*Slack, apiRequest) (object, error)
}

var apiMethods = map[string]apiMethod{
	"apps.connections.open":        {"", 50, (*Slack).openConnection},
	"auth.test":                    {"", 300, (*Slack).testAuth},
	"chat.delete":                  {"chat:write", 50, (*Slack).deleteMessage},
	"chat.postEphemeral":           {"chat:write", 100, (*Slack).postEphemeral},
	"chat.postMessage":             {"chat:write", 300, (*Slack).postMessage},
	"chat.update":                  {"chat:write", 50, (*Slack).updateMessage},
	"conversations.history":        {"", 50, (*Slack).listHistory},
	"conversations.info":           {"", 50, (*Slack).getChannelInfo},
	"conversations.join":           {"channels:join", 50, (*Slack).joinChannel},
	"conversations.replies":        {"", 50, (*Slack).listHistory},
	"files.completeUploadExternal": {"files:write", 100, (*Slack).completeUpload},
	"files.delete":                 {"files:write", 50, (*Slack).deleteFile},
	"files.info":                   {"files:read", 100, (*Slack).getFileInfo},
	"files.getUploadURLExternal":   {"files:write", 100, (*Slack).startUpload},
	"usergroups.users.list":        {"usergroups:read", 20, (*Slack).listGroupMembers},
	"users.conversations":          {"", 50, (*Slack).listUserChannels},
	"views.publish":                {"", 100, (*Slack).publishView},
	"users.info":                   {"users:read", 100, (*Slack).getUserInfo},
	"views.open":                   {"", 100, (*Slack).openView},
}

// apiError is a response with ok:false. reason is set if the request was invalid.
type apiError struct{ code, reason string }

func (f apiError) Error() string { return f.code }

func newAPIError(code string) error { return apiError{code: code} }

func newValidationError(code, format string, args ...any) error {
	return apiError{code, fmt.Sprintf(format, args...)}
}

// rateLimitError is an HTTP 429. Its value is the Retry-After delay.
type rateLimitError time.Duration

func (rateLimitError) Error() string { return "ratelimited" }

var errResponseDropped = errors.New("response dropped")

func (s *Slack) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		return // the client disconnected
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	name := r.PathValue("method")
	if !s.httpFaults.InjectFault(s.ctx, w, name == "chat.postMessage" || name == "files.completeUploadExternal") {
		return
	}
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
	var response object
	s.withLock(func() {
		response, err = s.dispatchRequest(name, token, apiRequest{r.Form, body})
		err = s.recordRejection(name, err)
	})

	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	if errors.Is(err, errResponseDropped) {
		panic(http.ErrAbortHandler)
	}
	if wait, ok := errors.AsType[rateLimitError](err); ok {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(time.Duration(wait).Seconds()))))
		w.WriteHeader(http.StatusTooManyRequests)
	}
	if err != nil {
		response = object{"error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(mergeObjects(response, object{"ok": err == nil}))
}

func (s *Slack) dispatchRequest(name, token string, c apiRequest) (object, error) {
	m, known := apiMethods[name]
	switch {
	case !known:
		return nil, newValidationError("unknown_method", "the stand-in does not have it")
	case token == "":
		return nil, newAPIError("not_authed")
	case token != BotToken && token != AppToken:
		return nil, newAPIError("invalid_auth")
	case s.faults.tokenRevoked:
		return nil, newAPIError("token_revoked")
	case (token == AppToken) != (name == "apps.connections.open"):
		return nil, newAPIError("not_allowed_token_type")
	}
	if err := s.requireScope(m.scope); err != nil {
		return nil, err
	}
	// Slack allows "short bursts" of unspecified size. The fake allows 12 seconds of requests.
	if err := s.checkRateLimit(name, m.perMinute, int(m.perMinute/5)); err != nil {
		return nil, err
	}
	return m.handler(s, c)
}

// recordRejection records err if it is a validation error, and returns it.
func (s *Slack) recordRejection(request string, err error) error {
	if f, ok := errors.AsType[apiError](err); ok && f.reason != "" {
		s.faults.rejections = append(s.faults.rejections, request+": "+f.code+": "+f.reason)
	}
	return err
}

func (s *Slack) requireScope(scope string) error {
	if scope != "" && !s.useScope(scope) {
		return newValidationError("missing_scope", "needs %s", scope)
	}
	return nil
}

func (s *Slack) checkRateLimit(bucket string, perMinute float64, burst int) error {
	interval := s.scaleDuration(time.Duration(float64(time.Minute) / perMinute))
	if s.rateLimiters[bucket] == nil {
		s.rateLimiters[bucket] = rate.NewLimiter(rate.Every(interval), burst)
	}
	if !s.rateLimiters[bucket].Allow() {
		s.faults.rateLimitedCount++
		return rateLimitError(interval)
	}
	return nil
}

// getVisibleChannel returns the channel id if it is public or the bot is a member.
func (s *Slack) getVisibleChannel(id string) (*channel, error) {
	c := s.channels.byID[id]
	if c == nil || c.botAbsent && c.kind != "channels" {
		return nil, newAPIError("channel_not_found")
	}
	return c, nil
}

// getJoinedChannel returns the channel id if the bot is a member.
func (s *Slack) getJoinedChannel(id string) (*channel, error) {
	c, err := s.getVisibleChannel(id)
	if err == nil && c.botAbsent {
		return nil, newAPIError("not_in_channel")
	}
	return c, err
}

func (s *Slack) testAuth(apiRequest) (object, error) {
	identity := object{
		"url": "https://home.slack.test/", "team": "Home", "team_id": TeamID,
		"user": botName, "user_id": s.ensureUser(botName).id, "bot_id": botID,
	}
	if s.options.Grid {
		identity["enterprise_id"] = EnterpriseID
	}
	return identity, nil
}

func (s *Slack) getUserInfo(c apiRequest) (object, error) {
	u := s.users.byID[c.Get("user")]
	if u == nil {
		return nil, newAPIError("user_not_found")
	}
	info := object{"id": u.id, "name": u.name, "team_id": u.team, "is_bot": u.name == botName, "is_restricted": u.isGuest}
	if u.external {
		info["enterprise_user"] = object{"id": u.id, "enterprise_id": "E0AWAY"}
	} else if s.options.Grid {
		info["enterprise_user"] = object{"id": u.id, "enterprise_id": EnterpriseID}
	}
	return object{"user": info}, nil
}

func (s *Slack) getChannelInfo(c apiRequest) (object, error) {
	ch, err := s.getVisibleChannel(c.Get("channel"))
	if err != nil {
		return nil, err
	}
	return object{"channel": object{
		"id": ch.id, "name": ch.name, "is_member": !ch.botAbsent, "is_private": ch.kind != "channels",
		"is_im": ch.kind == "im", "is_shared": ch.shared, "is_ext_shared": ch.shared, "is_archived": ch.archived,
	}}, s.requireScope(ch.kind + ":read")
}

func (s *Slack) joinChannel(c apiRequest) (object, error) {
	ch, err := s.getVisibleChannel(c.Get("channel"))
	if err != nil {
		return nil, err
	}
	if ch.kind != "channels" {
		return nil, newAPIError("method_not_supported_for_channel_type")
	}
	ch.botAbsent = false
	return object{"channel": object{"id": ch.id, "name": ch.name}}, nil
}
