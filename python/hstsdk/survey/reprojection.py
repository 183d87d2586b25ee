"""Projects surveys into one planar frame: their own, or that of a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hstsdk.core.coordinate_frame import WGS84, CoordinateFrame, Points, wrap_longitude_difference
from hstsdk.errors import SurveyError
from hstsdk.survey.dataset import Survey
from hstsdk.survey.position_checks import (
    MAX_RADIUS_KM,
    compute_median_position,
    find_out_of_range_point,
)

_MAX_OFFSET_DEGREES = 1.0


def project_to_common_frame(surveys: Sequence[Survey], crs: str | None, name: str) -> list[Survey]:
    """Project degrees to `crs`, or to the system of the other `surveys`, or to local metres."""
    planar = [survey for survey in surveys if not survey.from_degrees]
    if crs:
        from hstsdk.core.projection import is_planar

        if not is_planar(crs):
            if planar or crs.upper() != WGS84:
                raise SurveyError(f"crs {crs}: not a planar system; x and y must be lengths")
            crs = None
    frames = {crs or survey.crs for survey in planar or surveys}
    if len(planar) < len(surveys) and None in frames:
        raise SurveyError(
            f"{name}: some of these surveys are in degrees and some in metres; "
            "give the metres' coordinate system with --crs"
        )
    if planar and len(frames) > 1:
        raise SurveyError(f"{name}: these surveys are in different coordinate systems")
    if len(frames) > 1 or frames == {WGS84}:
        frames = {
            _create_local_crs(np.vstack([compute_degrees(survey) for survey in surveys]), name)
        }
    (frame,) = frames
    return [
        replace(survey, xy=_project_positions(survey, frame), crs=frame) if frame else survey
        for survey in surveys
    ]


def transform_to_model_frame(survey: Survey, frame: CoordinateFrame, model_name: str) -> Survey:
    """Return `survey` in `frame`. A survey in degrees is read into a local frame of its own."""
    if not survey.from_degrees:
        return survey
    latitude, longitude = frame.convert_to_degrees(*frame.origin)
    if latitude is None:
        raise SurveyError(
            f"{survey.name}: is in degrees, but {model_name} has no latitude and longitude; "
            "give x and y in its frame, or train it with --crs"
        )
    degrees = compute_degrees(survey)
    offsets = wrap_longitude_difference(degrees - np.array([longitude, latitude]))
    if np.abs(offsets).max() > _MAX_OFFSET_DEGREES:
        raise SurveyError(
            f"{survey.name}: is over {_MAX_OFFSET_DEGREES:g} degree from {model_name}, at latitude "
            f"{latitude:.4f}, longitude {longitude:.4f}; are the two columns swapped?"
        )
    return replace(survey, xy=frame.convert_from_degrees(degrees), crs=None, from_degrees=False)


def compute_degrees(survey: Survey) -> Points:
    """Return the longitude and latitude of each scan of `survey`, whose source has degrees."""
    return _project_positions(survey, WGS84)


def _project_positions(survey: Survey, frame: str) -> Points:
    if not survey.from_degrees or survey.crs in (frame, None):
        return survey.xy
    from hstsdk.core.projection import transform_points

    return transform_points(survey.xy, str(survey.crs), frame)


def _create_local_crs(degrees: Points, name: str) -> str:
    """Return a system in metres east and north of the rounded median of `degrees`."""
    if find_out_of_range_point(degrees) is not None:
        raise SurveyError(f"{name}: these surveys lie over {MAX_RADIUS_KM} km apart")
    longitude, latitude = compute_median_position(degrees)
    return f"+proj=tmerc +lon_0={longitude:.3f} +lat_0={latitude:.3f} +datum=WGS84"
