import Foundation

/// The metadata for encoding graph inputs and decoding outputs. See docs/model-format.md.
struct Manifest: Decodable {
  struct Floor: Decodable {
    let building: String
    let label: String
    let level: Double
  }

  /// The coefficients of quadratics that map an offset from the origin to WGS 84 degrees.
  struct Georeference: Decodable {
    let latitude: [Double]
    let longitude: [Double]

    func convertToDegrees(x: Double, y: Double) -> (latitude: Double, longitude: Double) {
      let terms = [1, x, y, x * x, x * y, y * y]
      let evaluate = { (coefficients: [Double]) in zip(coefficients, terms).map(*).reduce(0, +) }
      return (evaluate(latitude), evaluate(longitude).remainder(dividingBy: 360))
    }
  }

  let transmitters: [String]
  let floors: [Floor]
  let origin: [Double]
  let georeference: Georeference?
  let outsideThreshold: Double
  /// The number of floats in the tracker state. Nil or 0 if the export has no tracker graph.
  var trackerState: Int?

  static func checkVersion(_ version: Int, path: String) throws {
    if version > 1 { throw ModelError.newerVersion(file: path, version: version) }
  }

  static func parse(_ json: Data, path: String) throws -> Manifest {
    /// The fields that are common to all format versions.
    struct Header: Decodable {
      let format: String
      let formatVersion: Int
    }
    let decoder = JSONDecoder()
    decoder.keyDecodingStrategy = .convertFromSnakeCase
    do {
      let header = try decoder.decode(Header.self, from: json)
      guard header.format == "hstsdk" else { throw ModelError.notAModel(file: path) }
      try checkVersion(header.formatVersion, path: path)
      return try decoder.decode(Manifest.self, from: json)
    } catch is DecodingError {
      throw ModelError.damaged(file: path)
    }
  }
}
