package slack

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	slackgo "github.com/slack-go/slack"

	"roundtable/bot/relay"
	"roundtable/rt"
)

// uploadFile makes the three calls separately, because only the last one can have an unknown outcome.
func (a *Adapter) uploadFile(ctx context.Context, location rt.Location, m relay.Message) (string, error) {
	if m.File.Content == "" { // Slack rejects a length of 0
		return "", slackgo.SlackErrorResponse{Err: "no_text"}
	}
	target, err := a.api.GetUploadURLExternalContext(ctx, slackgo.GetUploadURLExternalParameters{FileName: m.File.Name, FileSize: len(m.File.Content)})
	if err != nil {
		return "", err
	}
	err = a.api.UploadToURL(ctx, slackgo.UploadToURLParameters{UploadURL: target.UploadURL, Filename: m.File.Name, Content: m.File.Content})
	if err != nil {
		return "", classifyTransferError(err, target.UploadURL)
	}
	_, err = a.api.CompleteUploadExternalContext(ctx, slackgo.CompleteUploadExternalParameters{
		Channel: location.Channel, ThreadTimestamp: location.Thread, Files: []slackgo.FileSummary{{ID: target.FileID, Title: m.File.Name}},
	})
	if err != nil {
		return "", err
	}
	return target.FileID, nil
}

// classifyTransferError classifies a failure to send a file's content to uploadURL, which is a credential.
func classifyTransferError(err error, uploadURL string) error {
	if _, isRateLimited := errors.AsType[*slackgo.RateLimitedError](err); isRateLimited {
		return err
	}
	errorKind := relay.Rejected
	status, _ := errors.AsType[slackgo.StatusCodeError](err)
	_, isNetworkErr := errors.AsType[*url.Error](err)
	if isNetworkErr || status.Retryable() || status.Code == http.StatusRequestTimeout {
		errorKind = relay.Transient
	}
	return &relay.Error{Kind: errorKind, Err: errors.New("uploading a file: " + strings.ReplaceAll(err.Error(), uploadURL, "upload_url"))}
}
