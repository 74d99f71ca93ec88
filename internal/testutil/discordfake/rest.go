package discordfake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// route is one endpoint. path matches Discord's OpenAPI spec.
type route struct {
	method, path string
	// handler returns the response body, nil for HTTP 204, or an *apiError.
	handler func(*Fake, *request) any
}

var routes = []route{
	{"GET", "/gateway", func(f *Fake, _ *request) any { return object{"url": f.gatewayURL()} }},
	{"GET", "/users/@me", func(f *Fake, _ *request) any { return f.users[botID] }},
	{"GET", "/applications/@me", (*Fake).getApplication},
	{"GET", "/guilds/{guild_id}", (*Fake).getGuild},
	{"GET", "/guilds/{guild_id}/members", (*Fake).listMembers},
	{"GET", "/channels/{channel_id}", (*Fake).getChannel},
	{"DELETE", "/channels/{channel_id}/messages/{message_id}", (*Fake).deleteMessage},
	{"PUT", "/applications/{application_id}/guilds/{guild_id}/commands", (*Fake).putCommands},
	{"POST", "/users/@me/channels", (*Fake).openDM},
	{"PATCH", "/channels/{channel_id}", (*Fake).editChannel},
	{"GET", "/channels/{channel_id}/messages", (*Fake).listMessages},
	{"POST", "/channels/{channel_id}/messages", (*Fake).createMessage},
	{"PATCH", "/channels/{channel_id}/messages/{message_id}", (*Fake).editMessage},
	{"POST", "/channels/{channel_id}/messages/{message_id}/threads", (*Fake).startThread},
	{"POST", "/interactions/{interaction_id}/{interaction_token}/callback", (*Fake).handleCallback},
	{"POST", "/webhooks/{webhook_id}/{webhook_token}", (*Fake).createFollowUp},
	{"PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", (*Fake).editOriginal},
	{"DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", (*Fake).deleteOriginal},
}

type request struct {
	*http.Request
	json []byte
	file *attachment
	// abortConnection closes the connection instead of sending the response.
	abortConnection bool
}

// apiError is an error response.
type apiError struct {
	status     int
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after,omitempty"`
	Global     bool    `json:"global,omitempty"`
	// isViolation is set if a correct bot would never send the request.
	isViolation bool
}

func newAPIError(status, code int, message string) *apiError {
	return &apiError{status: status, Code: code, Message: message}
}

func (e *apiError) markViolation() *apiError {
	e.isViolation = true
	return e
}

func newValidationError(format string, args ...any) *apiError {
	return newAPIError(http.StatusBadRequest, 50035, "Invalid Form Body: "+fmt.Sprintf(format, args...)).markViolation()
}

func (f *Fake) newHandler() http.Handler {
	schemas, err := loadSchemas()
	if err != nil {
		f.t.Fatalf("discordfake: loading the OpenAPI spec: %v", err)
	}
	if schemas == nil {
		f.t.Logf("discordfake: %s is absent, so request shapes are not checked against it", specFile)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /socket/", f.serveGateway)
	mux.HandleFunc("GET /attachments/{id}", f.serveFile)
	for _, rt := range routes {
		mux.HandleFunc(rt.method+" /api/v9"+rt.path, func(w http.ResponseWriter, r *http.Request) { f.serveRoute(w, r, rt, schemas) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		f.withLock(func() { f.reportViolation("%s %s: no such route", r.Method, r.URL.Path) })
		http.NotFound(w, r)
	})
	return mux
}

func (f *Fake) serveRoute(w http.ResponseWriter, r *http.Request, rt route, schemas schemaSet) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client disconnected
	}
	if !f.httpFaults.InjectFault(f.t.Context(), w, rt.method+rt.path == "POST/channels/{channel_id}/messages") {
		return
	}
	req := &request{Request: r}
	parseErr := req.parseBody(body)
	if parseErr == nil {
		parseErr = schemas.validateBody(rt, req.json)
	}
	status, encoded := http.StatusOK, []byte(nil)
	f.withLock(func() {
		var result any
		if apiErr := f.authorizeRequest(req, rt, w.Header()); apiErr != nil {
			result = apiErr
		} else if parseErr != nil {
			result = newValidationError("%v", parseErr)
		} else if result = rt.handler(f, req); result == nil {
			status = http.StatusNoContent
			return
		}
		if responseErr, ok := result.(*apiError); ok {
			if status = responseErr.status; responseErr.isViolation {
				f.reportViolation("%s %s: %d %s", rt.method, rt.path, responseErr.Code, responseErr.Message)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		encoded, _ = json.Marshal(result) // these types always marshal
	})
	if req.abortConnection {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(status)
	_, _ = w.Write(encoded)
}

// parseBody splits body into r.json and r.file.
func (r *request) parseBody(body []byte) error {
	const maxFileBytes = 10 << 20
	if r.Method == http.MethodGet || r.Method == http.MethodDelete {
		return nil
	}
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind == "application/json" {
		r.json = body
		return nil
	}
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("a body of type %q: %w", kind, err)
		}
		content, err := io.ReadAll(part)
		switch {
		case err != nil:
			return err
		case part.FormName() == "payload_json":
			r.json = content
		case part.FormName() == "files[0]" && len(content) <= maxFileBytes:
			r.file = &attachment{name: part.FileName(), content: string(content)}
		default:
			return fmt.Errorf("part %q is unexpected or too large", part.FormName())
		}
	}
}

func (r *request) decodeBody(destination any) *apiError {
	if err := json.Unmarshal(r.json, destination); err != nil {
		return newAPIError(http.StatusBadRequest, 50109, "The request body contains invalid JSON: "+err.Error()).markViolation()
	}
	return nil
}

// authorizeRequest checks the user agent, the token and the rate limits.
func (f *Fake) authorizeRequest(r *request, rt route, h http.Header) *apiError {
	if !strings.HasPrefix(r.UserAgent(), "DiscordBot (") {
		return newAPIError(http.StatusForbidden, 40333, "no DiscordBot user agent").markViolation()
	}
	if token := r.PathValue("webhook_token"); token != "" {
		return f.checkRateLimit(h, rt.method+token, 5, 2*time.Second)
	}
	if r.PathValue("interaction_token") != "" || rt.path == "/gateway" {
		return nil
	}
	if f.faults.tokenRevoked || r.Header.Get("Authorization") != "Bot "+Token {
		return newAPIError(http.StatusUnauthorized, 0, "401: Unauthorized")
	}
	if rateLimitErr := f.checkRateLimit(h, "global", 50, time.Second); rateLimitErr != nil {
		rateLimitErr.Global = true
		h.Set("X-RateLimit-Global", "true")
		return rateLimitErr
	}
	return f.checkRateLimit(h, rt.method+rt.path+cmp.Or(r.PathValue("channel_id"), r.PathValue("guild_id")), 5, 5*time.Second)
}

func (f *Fake) checkRateLimit(h http.Header, key string, maxRequests int, window time.Duration) *apiError {
	if f.buckets[key] == nil {
		f.buckets[key] = &bucket{}
	}
	b := f.buckets[key]
	wait := b.tryAcquire(maxRequests, f.scaleDuration(window))
	h.Set("X-RateLimit-Limit", strconv.Itoa(maxRequests))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(maxRequests-b.requestCount))
	h.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", max(time.Until(b.resetAt), 0).Seconds()))
	if wait == 0 {
		return nil
	}
	f.counts.rateLimited++
	h.Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
	return &apiError{status: http.StatusTooManyRequests, Message: "You are being rate limited.", RetryAfter: wait.Seconds()}
}

// bucket is a fixed rate-limit window that starts at its first request.
type bucket struct {
	requestCount int
	resetAt      time.Time
}

// tryAcquire returns 0 if the request is allowed, or else the time until the window resets.
func (b *bucket) tryAcquire(maxRequests int, window time.Duration) time.Duration {
	now := time.Now()
	if !now.Before(b.resetAt) {
		*b = bucket{resetAt: now.Add(window)}
	}
	if b.requestCount == maxRequests {
		return b.resetAt.Sub(now)
	}
	b.requestCount++
	return 0
}
