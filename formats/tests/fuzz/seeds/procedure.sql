CREATE TABLE orders (id INT PRIMARY KEY, customer INT, total DECIMAL(12, 2), status VARCHAR(10));
GO
CREATE LOGIN etl WITH PASSWORD = 'opensesame';
GO
CREATE PROCEDURE load_spend @least INT = 0 AS
BEGIN TRY
  DECLARE @sql NVARCHAR(MAX) = N'DELETE FROM spend WHERE spent < ' + CAST(@least AS NVARCHAR(10));
  IF @least > 0 EXEC sp_executesql @sql ELSE TRUNCATE TABLE spend;
  SELECT customer, SUM(total) AS spent INTO #paid FROM orders WHERE status IN ('paid', 'sent') GROUP BY customer;
  MERGE spend AS t USING #paid AS s ON t.customer = s.customer
  WHEN MATCHED THEN UPDATE SET spent = CASE WHEN s.spent > 0 THEN s.spent ELSE 0 END
  WHEN NOT MATCHED THEN INSERT (customer, spent) VALUES (s.customer, s.spent);
END TRY
BEGIN CATCH
  THROW;
END CATCH
GO
EXEC load_spend 5;
