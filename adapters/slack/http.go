package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	slackgo "github.com/slack-go/slack"
)

const maxBodyBytes = 1 << 20

// Handler returns the handler for signed HTTP requests. Commands, interactions and events share one URL, which BuildManifest
// sets to /slack.
func (a *Adapter) Handler(bot Bot) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := a.verifySignature(w, r)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "the body is over 1 MB", http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			a.config.Log.Warn("rejecting a request with an invalid Slack signature; check SLACK_SIGNING_SECRET and the clock", "error", err)
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
			return
		}
		req, challenge, err := a.parseHTTPRequest(r, body)
		if err != nil {
			http.Error(w, "the payload cannot be read", http.StatusBadRequest)
			return
		}
		if challenge != "" {
			writeJSON(w, map[string]string{"challenge": challenge})
			return
		}

		// The HTTP response is the acknowledgement; processing continues after it is sent.
		acked := make(chan *slackgo.ViewSubmissionResponse, 1)
		process := a.enqueueRequest(context.WithoutCancel(r.Context()), bot, req, func(payload *slackgo.ViewSubmissionResponse) { acked <- payload })
		go func() {
			defer close(acked)
			process()
		}()
		if payload, ok := <-acked; !ok {
			http.Error(w, "please retry", http.StatusInternalServerError)
		} else if payload != nil {
			writeJSON(w, payload)
		}
	})
}

func (a *Adapter) verifySignature(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	verifier, err := slackgo.NewSecretsVerifier(r.Header, a.config.SigningSecret)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, maxBodyBytes), &verifier))
	if err != nil {
		return nil, err
	}
	return body, verifier.Ensure()
}

func (a *Adapter) parseHTTPRequest(r *http.Request, body []byte) (req request, challenge string, err error) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		var event eventBody
		err = json.Unmarshal(body, &event)
		return a.parseEvent(event), event.Challenge, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	c, err := slackgo.SlashCommandParse(r)
	if payload := r.PostForm.Get("payload"); payload != "" {
		req, err = a.parseInteraction([]byte(payload))
		return req, "", err
	}
	return a.parseSlashCommand(c), "", err
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // fails only if the client has disconnected
}
