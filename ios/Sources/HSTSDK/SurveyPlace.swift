import Foundation

/// A ground-truth position: a `building` name, a `floor` label, and `x` and `y` in metres.
public struct SurveyPlace: Hashable, Sendable {
  public let building: String
  public let floor: String
  public let x: Double
  public let y: Double

  /// Throws `SurveyError.badPlace` for values that `hstsdk train` would reject.
  public init(building: String, floor: String, x: Double, y: Double) throws {
    guard !building.allSatisfy(\.isWhitespace), !hasControlCharacter(building) else {
      throw SurveyError.badPlace("building: found '\(building)', expected a name on one line")
    }
    guard floor.trimmingCharacters(in: [" "]).lowercased().wholeMatch(of: floorRegex) != nil else {
      throw SurveyError.badPlace(
        "floor: found '\(floor)', expected a label such as 2, -1, 0.5, G or B1")
    }
    guard abs(x) < 1e9, abs(y) < 1e9 else {
      throw SurveyError.badPlace("x, y: found \(x), \(y), expected metres between -1e9 and 1e9")
    }
    (self.building, self.floor, self.x, self.y) = (building, floor, x, y)
  }
}

/// An invalid `SurveyPlace`, or a failure to append to the survey `file`.
public enum SurveyError: LocalizedError, Equatable {
  case badPlace(String)
  /// The file does not start with the recorder's header. It is unchanged.
  case notASurvey(file: String)
  case notSaved(file: String, cause: String)

  public var errorDescription: String? {
    switch self {
    case .badPlace(let message): message
    case .notASurvey(let file): "\(file): expected the recorder's header; the file is unchanged"
    case .notSaved(let file, let cause): "\(file): cannot append the scan (\(cause))"
    }
  }
}

func hasControlCharacter(_ text: String) -> Bool {
  text.unicodeScalars.contains { $0.properties.generalCategory == .control }
}

private let floorRegex =
  #/g|gf|ground|b[0-9]{1,2}f?|(?:f|l|floor|level)? ?[-+\u{2212}]?[0-9]{1,4}(?:\.[0-9]+)? ?f?/#
