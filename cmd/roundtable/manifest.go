package main

import (
	"fmt"

	"roundtable/adapters/slack"
)

type manifestCommand struct {
	Platform string `arg:"" enum:"slack" help:"The platform: slack."`
	URL      string `placeholder:"URL" help:"The bot's public address, for delivery over HTTP in place of Socket Mode."`
}

func (c manifestCommand) Run() error {
	_, err := fmt.Println(slack.BuildManifest(c.URL))
	return err
}
