import CoreLocation
import Foundation

/// Estimates the building, floor and position of a single scan. Thread-safe.
public final class Localizer: @unchecked Sendable {
  /// The normalized ids of the model's transmitters, in input order.
  public var transmitters: [String] { manifest.transmitters }

  private let manifest: Manifest
  private let columnIndexByID: [String: Int]
  private let detectOutside: Bool
  private let graph: any Graph
  private let lock = NSLock()  // MLModel is not thread-safe.

  /// Loads the .mlmodelc or .mlpackage at `url`, compiling a package once. Throws `ModelError`.
  ///
  /// If `detectOutside` is false, every scan with a known transmitter gets a position.
  public convenience init(contentsOf url: URL, detectOutside: Bool = true) throws {
    let graph = try CoreMLGraph(contentsOf: url)
    self.init(manifest: graph.manifest, graph: graph, detectOutside: detectOutside)
  }

  /// Loads the model `name`, with or without its file extension, from `bundle`.
  public convenience init(named name: String, in bundle: Bundle = .main, detectOutside: Bool = true)
    throws
  {
    let stem = name.replacing(#/\.(mlpackage|mlmodelc)$/#, with: "")
    let urls = ["mlmodelc", "mlpackage"].map { bundle.url(forResource: stem, withExtension: $0) }
    guard let url = urls.compactMap({ $0 }).first else { throw ModelError.missing(file: name) }
    try self.init(contentsOf: url, detectOutside: detectOutside)
  }

  init(manifest: Manifest, graph: any Graph, detectOutside: Bool) {
    self.manifest = manifest
    self.columnIndexByID = Dictionary(zip(manifest.transmitters, 0...), uniquingKeysWith: min)
    self.detectOutside = detectOutside
    self.graph = graph
  }

  /// Localizes `scan`, which maps transmitter ids to RSSI in dBm. Throws only if Core ML fails.
  public func estimate(_ scan: [String: Double]) throws -> Estimate {
    try localizeScan(scan) { try $0.forward(rssi: $1, unknownCount: $2) }
  }

  /// Localizes the ranged `beacons` of all UUIDs as one scan.
  public func estimate(_ beacons: [CLBeacon]) throws -> Estimate {
    try estimate(makeScan(from: beacons))
  }

  /// Creates a tracker for one device's trajectory. Throws if the export has no tracker graph.
  public func tracker() throws -> Tracker {
    guard let stateSize = manifest.trackerState, stateSize > 0 else {
      throw ModelError.runtime(file: "the model", cause: "no tracker graph; export it again")
    }
    return Tracker(localizer: self, stateSize: stateSize)
  }

  /// Calls `runGraph` with the RSSI row and the unknown count, if `scan` has a known transmitter.
  func localizeScan(
    _ scan: [String: Double], runGraph: (any Graph, [Float], Int) throws -> [Float]
  ) throws -> Estimate {
    let readings = normalizeScan(scan) { columnIndexByID[$0] != nil }
    var rssiRow = [Float](repeating: Float(missingRSSI), count: manifest.transmitters.count)
    var unknownCount = 0
    for (id, rssi) in readings {
      if let index = columnIndexByID[id] { rssiRow[index] = Float(rssi) } else { unknownCount += 1 }
    }
    if readings.isEmpty { return .empty }
    if unknownCount == readings.count { return .outside }
    let output = try lock.withLock { try runGraph(graph, rssiRow, unknownCount) }
    return decodeOutput(output.map(Double.init))
  }

  private func decodeOutput(_ output: [Double]) -> Estimate {
    let (floorIndex, offsetX, offsetY) = (output[0], output[1], output[2])
    let (accuracy, floorConfidence, oodScore) = (output[3], output[4], output[5])
    if detectOutside && oodScore > manifest.outsideThreshold { return .outside }
    let floor = manifest.floors[Int(floorIndex.rounded())]
    let degrees = manifest.georeference?.convertToDegrees(x: offsetX, y: offsetY)
    return .ok(
      Position(
        building: floor.building, floor: floor.label, level: floor.level,
        x: manifest.origin[0] + offsetX, y: manifest.origin[1] + offsetY,
        latitude: degrees?.latitude, longitude: degrees?.longitude,
        accuracy: accuracy, floorConfidence: floorConfidence))
  }
}
