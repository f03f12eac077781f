//! Why a request fails, under the stable code that the API gives it.

use std::io::ErrorKind;

use braid_store::StoreError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// It has no `Display`, so that async-graphql cannot turn it into an error without a code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Error {
    pub code: Code,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Code {
    NotFound,
    InvalidInput,
    Conflict,
    LimitExceeded,
    Unsupported,
    Unauthenticated,
    Forbidden,
    Unavailable,
    Internal,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotFound => "NOT_FOUND",
            Self::InvalidInput => "INVALID_INPUT",
            Self::Conflict => "CONFLICT",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::Unsupported => "UNSUPPORTED",
            Self::Unauthenticated => "UNAUTHENTICATED",
            Self::Forbidden => "FORBIDDEN",
            Self::Unavailable => "UNAVAILABLE",
            Self::Internal => "INTERNAL",
        }
    }

    pub fn because(self, message: impl ToString) -> Error {
        Error { code: self, message: message.to_string() }
    }
}

impl Error {
    pub fn no_flow(name: &str) -> Self {
        Code::NotFound.because(format!("there is no flow \"{name}\""))
    }

    /// For a failure that follows a commit. `outcome` says what is stored, and what to do about the rest.
    pub fn after(self, outcome: &str) -> Self {
        self.code.because(format!("{outcome}: {}", self.message))
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let code = match error {
            StoreError::TooManyWords => Code::LimitExceeded,
            StoreError::UnsupportedDatabase | StoreError::NewerFormat(_) => Code::Unsupported,
            StoreError::Unstorable => Code::InvalidInput,
            StoreError::InUse { .. } | StoreError::Unreachable(_) | StoreError::Full | StoreError::Overtaken => {
                Code::Unavailable
            }
            // The next search opens the index anew.
            StoreError::Search(_) => Code::Unavailable,
            StoreError::Io { ref cause, .. } if cause.kind() == ErrorKind::StorageFull => Code::Unavailable,
            _ => Code::Internal,
        };
        code.because(error)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Code::Internal.because(error)
    }
}

impl From<Error> for anyhow::Error {
    fn from(error: Error) -> Self {
        anyhow::Error::msg(error.message)
    }
}
