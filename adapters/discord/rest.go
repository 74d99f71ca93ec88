package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"roundtable/bot/relay"
)

const requestTimeout = 20 * time.Second

// newSession returns a session with an empty rate limiter, which never sleeps. The library's waits ignore the context and block
// other calls.
func (a *Adapter) newSession() *discordgo.Session {
	s, _ := discordgo.New("Bot " + a.cfg.Token) // never fails
	s.Client = a.client
	s.LogLevel = discordgo.LogError - 1 // disables output to the standard logger
	return s
}

// sendRequest makes one attempt, and decodes the response into out unless out is nil.
func (a *Adapter) sendRequest(ctx context.Context, method, endpoint string, body, out any) error {
	contentType, encoded, err := encodeBody(body)
	if err != nil {
		return err
	}
	s := a.newSession()
	response, err := s.RequestWithLockedBucket(method, endpoint, contentType, encoded,
		s.Ratelimiter.LockBucket(""), 0, discordgo.WithContext(ctx))
	if err != nil {
		return classifyError(err)
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(response, out)
}

func encodeBody(body any) (contentType string, encoded []byte, err error) {
	if body == nil {
		return "", nil, nil
	}
	if m, ok := body.(messageBody); ok && m.file != nil {
		return discordgo.MultipartBodyWithJSON(m, []*discordgo.File{{
			Name: m.file.Name, ContentType: "text/plain; charset=utf-8", Reader: strings.NewReader(m.file.Content),
		}})
	}
	encoded, err = json.Marshal(body)
	return "application/json", encoded, err
}

// apiTransport sends requests to baseURL. It returns each error status as an *apiError, because the library would retry a POST
// after a 502 and sleep indefinitely on 429s.
type apiTransport struct {
	baseURL     *url.URL
	postBuckets *rateLimitBuckets
	inner       http.RoundTripper
}

func (t apiTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	endpoint := req.URL.String()
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host, req.Host = t.baseURL.Scheme, t.baseURL.Host, ""
	req.URL.Path = strings.TrimSuffix(t.baseURL.Path, "/") + req.URL.Path
	resp, err := t.inner.RoundTrip(req)
	if err == nil && req.Method == http.MethodPost {
		t.postBuckets.recordResponse(endpoint, resp.Header)
	}
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, err
	}
	defer resp.Body.Close()
	apiErr := &apiError{status: resp.StatusCode}
	apiErr.RetryAfter, _ = strconv.ParseFloat(resp.Header.Get("Retry-After"), 64)
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(apiErr) // Cloudflare errors are HTML
	return nil, apiErr
}

type apiError struct {
	status     int
	Code       int             `json:"code"`
	Message    string          `json:"message"`
	Fields     json.RawMessage `json:"errors"`
	RetryAfter float64         `json:"retry_after"` // seconds
}

func (e *apiError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("Discord answered HTTP %d, code %d: %s %s", e.status, e.Code, e.Message, e.Fields))
}

// Discord JSON error codes that affect error handling.
const (
	codeUnknownChannel      = 10003
	codeUnknownGuild        = 10004
	codeUnknownMember       = 10007
	codeUnknownMessage      = 10008
	codeSlowmode            = 20016
	codeChannelWrites       = 20028
	codeGuildWrites         = 20029
	codeOldMessageEditLimit = 30046
	codeUnauthorized        = 40001
	codeForumOnlyPosts      = 40058
	codeAcknowledged        = 40060
	codeServiceLimited      = 40062
	codeCloudflare          = 40333
	codeNoAccess            = 50001
	codeDirectMessage       = 50003
	codeEmptyMessage        = 50006
	codeClosedDMs           = 50007
	codeNotText             = 50008
	codeNoPermission        = 50013
	codeInvalidToken        = 50014
	codeChannelType         = 50024
	codeInvalidBody         = 50035
	codeArchived            = 50083
	codeOverloaded          = 130000
	codeThreadExists        = 160004
	codeLocked              = 160005
	codeThreadLimit         = 160006
	codeNewsThreadLimit     = 160007
)

const tokenRemediation = "Reset the token in the Discord developer portal, set DISCORD_BOT_TOKEN to it and restart the bot."

func hasCode(err error, codes ...int) bool {
	apiErr, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, apiErr.Code)
}

// classifyError wraps err in a *relay.Error if the request certainly had no effect.
func classifyError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // the URL can contain an interaction token
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return &relay.Error{Kind: relay.Transient, Err: err}
	}
	apiErr, ok := errors.AsType[*apiError](err)
	if !ok || apiErr.status >= http.StatusInternalServerError && apiErr.Code != codeOverloaded {
		return err
	}
	errorKind, remediation := apiErr.classify()
	if apiErr.Code == 0 && apiErr.status != http.StatusTooManyRequests {
		apiErr.RetryAfter = 0 // an error from a proxy is not a rate limit
	}
	return &relay.Error{Kind: errorKind, Remediation: remediation, RetryAfter: time.Duration(apiErr.RetryAfter * float64(time.Second)), Err: err}
}

func (e *apiError) classify() (errorKind relay.ErrorKind, remediation string) {
	switch e.Code {
	case codeSlowmode, codeChannelWrites, codeGuildWrites, codeOldMessageEditLimit, codeServiceLimited, codeOverloaded:
		return relay.Transient, ""
	case codeUnknownMessage:
		return relay.Missing, ""
	case codeUnknownChannel, codeUnknownGuild:
		return relay.Unreachable, "The thread or channel was deleted, so start again in another."
	case codeNoAccess, codeNoPermission:
		return relay.Unreachable, "Give the bot View Channel, Send Messages, Create Public Threads, Send Messages in Threads, " +
			"Attach Files and Read Message History there, and mention it in a private thread to add it."
	case codeLocked, codeArchived:
		return relay.Unreachable, "The thread is locked, so ask a server moderator to unlock it."
	case codeNotText, codeForumOnlyPosts:
		return relay.Unreachable, "A forum takes no messages outside its posts, so make a new post and run the command in it."
	case codeChannelType, codeDirectMessage:
		return relay.Unreachable, "This kind of channel cannot hold a thread, so use a text channel or a forum post."
	case codeThreadLimit, codeNewsThreadLimit:
		return relay.Unreachable, "The server has too many active threads, so close some and start again."
	case codeClosedDMs:
		return relay.Unreachable, "Allow direct messages from this server's members."
	case codeUnauthorized, codeInvalidToken:
		return relay.Unauthorized, tokenRemediation
	case codeCloudflare:
		return relay.Unauthorized, "Cloudflare is blocking the bot's requests to Discord, so check its address and any proxy."
	}
	switch {
	case e.status == http.StatusUnauthorized:
		return relay.Unauthorized, tokenRemediation
	case e.status == http.StatusTooManyRequests:
		return relay.Transient, ""
	case e.Code == 0 && e.status != http.StatusBadRequest && e.status != http.StatusRequestEntityTooLarge:
		return relay.Transient, "" // from a proxy, and unrelated to the content
	default:
		return relay.Rejected, ""
	}
}
