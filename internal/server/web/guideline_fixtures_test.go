package web

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/status"
)

func buildGuidelineViews() []view {
	guidelines := []domain.Guideline{{ID: 1, Text: "A rule.", AddedVersion: 1, CalibrationID: 1}}
	result := &domain.CalibrationResult{
		TestCount: 1,
		Note:      "A note.",
		Test:      &domain.AgreementChange{},
		Models:    []domain.ModelTrial{{Model: "small"}, {Model: "large", Error: "No such model."}},
	}
	pages := []guidelinesPage{
		{},
		{Calibration: &domain.Calibration{Status: status.Running}},
		{Calibration: &domain.Calibration{Status: status.Failed, Error: "no credit"}, IsCompareOnly: true},
		{
			Version:     1,
			Active:      guidelines,
			Proposals:   guidelines,
			History:     listGuidelineChanges(guidelines),
			Calibration: &domain.Calibration{Status: status.Completed, Result: result},
			Summary:     new(render.SummarizeCalibration(result)),
		},
	}
	var views []view
	for _, page := range pages {
		views = append(views, view{Template: "guidelines", Page: page})
	}
	return views
}
