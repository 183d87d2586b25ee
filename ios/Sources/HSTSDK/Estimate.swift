/// The result of localizing one scan.
public enum Estimate: Hashable, Sendable {
  case ok(Position)
  /// The scan has no valid reading.
  case empty
  /// The scan was rejected as outside the surveyed area.
  case outside

  /// The case of an `Estimate`, without its associated value.
  public enum Status: String, Sendable { case ok, empty, outside }

  public var status: Status {
    switch self {
    case .ok: .ok
    case .empty: .empty
    case .outside: .outside
    }
  }

  /// The estimated position, or nil unless `status` is `.ok`.
  public var position: Position? {
    if case .ok(let position) = self { position } else { nil }
  }
}

/// An estimated position, in the survey's building and floor labels and its coordinate frame.
public struct Position: Hashable, Sendable {
  public let building: String
  public let floor: String
  /// The numeric value of `floor`.
  public let level: Double
  public let x: Double
  public let y: Double
  /// WGS 84 degrees, as is `longitude`. Both are nil unless the survey is georeferenced.
  public let latitude: Double?
  public let longitude: Double?
  /// The radius in metres that is calibrated to contain the true position with 68% probability.
  public let accuracy: Double
  /// The calibrated probability, from 0 to 1, that `floor` is correct.
  public let floorConfidence: Double
}
