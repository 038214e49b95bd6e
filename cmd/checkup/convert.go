package main

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

const convertBufferBytes = 256 << 10

func newConvertCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Print logs in canonical form, without a database or a model",
		Long: `Print each conversation as one line of JSON, and each rejected record on standard error.
FILE is a file, a directory, a glob, or - for standard input.`,
		Example: `  checkup convert traces.json | head -1
  checkup convert chats.csv --map session=Case,role=Who,content=Said`,
		Args: cobra.MinimumNArgs(1),
	}
	options := addInputFlags(cmd)
	cmd.Flags().BoolVar(&options.Documents, "documents", false,
		"read text files and {id, text} records as documents, as an extraction rubric does")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		request, err := c.newImportRequest(cmd.Context(), paths, "", *options)
		if err != nil {
			return err
		}
		output := bufio.NewWriterSize(c.stdout, convertBufferBytes)
		printer := &conversationPrinter{cli: c, encoder: jsontext.NewEncoder(output)}
		readErr := request.ReadInputs(cmd.Context(), printer)
		if err := errors.Join(readErr, output.Flush()); err != nil {
			return err
		}
		c.printStderr("Converted %s; rejected %s.%s",
			text.FormatCount(printer.convertedCount, "conversation"), text.FormatCount(printer.rejectedCount, "record"),
			formatUnknownTypes(printer.unknownTypes))
		if printer.convertedCount == 0 {
			return exitError(exitFailure)
		}
		return nil
	}
	return cmd
}

// A conversationPrinter is an ingest.Sink that prints conversations to its encoder and rejections to stderr.
type conversationPrinter struct {
	cli                           *cli
	encoder                       *jsontext.Encoder
	convertedCount, rejectedCount int64
	unknownTypes                  domain.UnknownTypeCounts
}

func (p *conversationPrinter) AddConversation(conversation *domain.Conversation) error {
	p.convertedCount++
	p.unknownTypes.AddPlaceholders(conversation.Messages)
	return json.MarshalEncode(p.encoder, conversation)
}

func (p *conversationPrinter) AddRejection(rejection domain.Rejection) {
	p.rejectedCount++
	p.cli.printStderr("%s: %s", rejection.Location, text.SanitizeLine(rejection.Reason))
}
