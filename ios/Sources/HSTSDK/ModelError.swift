import Foundation

/// The model `file` cannot be loaded or used.
public enum ModelError: LocalizedError, Equatable {
  /// The model does not exist.
  case missing(file: String)
  /// The model is not an hstsdk export for iOS, or is truncated before its manifest.
  case notAModel(file: String)
  /// The model is truncated, or was modified after the export.
  case damaged(file: String)
  /// The model's format `version` is newer than this library supports.
  case newerVersion(file: String, version: Int)
  /// Core ML cannot compile, load or run the model, or the model has no tracker graph.
  case runtime(file: String, cause: String)

  public var errorDescription: String? {
    switch self {
    case .missing(let file): "\(file): model not found"
    case .notAModel(let file):
      "\(file): truncated or not an hstsdk model; export the model with --target ios"
    case .damaged(let file): "\(file): the model is truncated or corrupt; export it again"
    case .newerVersion(let file, let version):
      "\(file): format version \(version) is newer than this library supports; upgrade hstsdk"
    case .runtime(let file, let cause): "\(file): Core ML cannot run the model (\(cause))"
    }
  }
}
